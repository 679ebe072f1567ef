package report

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"path/filepath"
	"strconv"

	"github.com/verge/verge/bench/eventloop"
	"github.com/verge/verge/bench/measure"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A series is how one contender is drawn.
type series struct {
	name, label string
	color       color.Color
}

func rgb(r, g, b uint8) color.Color { return color.RGBA{R: r, G: g, B: b, A: 255} }

// The colours stay apart for readers with any common colour blindness.
var (
	wheelSeries = []series{
		{verge, "Verge", rgb(0, 114, 178)},
		{"heap", "indexed 4-ary heap", rgb(230, 159, 0)},
		{"lazy-heap", "lazy-deletion heap", rgb(204, 121, 167)},
		{"std-reused", "time.Timer", rgb(213, 94, 0)},
		{"btree", "B-tree", rgb(0, 158, 115)},
		{"go-zero", "go-zero wheel", rgb(130, 130, 130)},
	}
	latenessSeries = []series{
		{verge, "Verge", rgb(0, 114, 178)},
		{"verge-spin", "Verge, WithSpin(100µs)", rgb(86, 180, 233)},
		{"std", "time.AfterFunc", rgb(213, 94, 0)},
	}
)

// Plot writes headline.svg, scaling.svg and lateness.svg in dir.
func (r Results) Plot(dir string) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	save := func(name string, height vg.Length, build func() (*plot.Plot, error)) error {
		p, err := build()
		if err != nil {
			return fmt.Errorf("%s lacks its figures: %w", name, err)
		}
		return p.Save(540, height, filepath.Join(dir, name))
	}
	return errors.Join(
		save("headline.svg", 220, r.headline),
		save("scaling.svg", 300, r.scaling),
		save("lateness.svg", 300, r.lateness),
	)
}

func newPlot(title string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.Padding = title, 10
	p.Title.TextStyle.Font.Size = 13
	p.X.Tick.Label.Font.Size, p.Y.Tick.Label.Font.Size = 11, 11
	return p
}

func (r Results) meanCost(contender string, n int) float64 {
	return r.coreMean(n, func(r row) float64 { return r.get(contender, measure.CPU) })
}

// headline draws a bar for each contender's mean cost with a million timers.
func (r Results) headline() (*plot.Plot, error) {
	p := newPlot("CPU time per operation with a million timers")
	p.X.Label.Text = "nanoseconds, geometric mean of churn, reset, extend and hold"
	names := make([]string, len(wheelSeries))
	for i, s := range wheelSeries {
		cost, place := r.meanCost(s.name, 1e6), len(names)-1-i
		bar, err := plotter.NewBarChart(plotter.Values{cost}, 17)
		if err != nil {
			return nil, err
		}
		bar.Horizontal, bar.XMin, bar.Color, bar.LineStyle.Width = true, float64(place), s.color, 0
		names[place] = s.label

		caption := fmt.Sprintf("%.0f", cost)
		if s.name != verge {
			caption += fmt.Sprintf(" (%.1f×)", cost/r.meanCost(verge, 1e6))
		}
		p.Add(bar, label(plotter.XY{X: cost, Y: bar.XMin}, caption, color.Black))
	}
	p.NominalY(names...)
	p.X.Max *= 1.02
	return p, nil
}

func (r Results) scaling() (*plot.Plot, error) {
	p := newPlot("Geometric mean of churn, reset, extend and hold")
	p.X.Label.Text, p.Y.Label.Text = "timers", "CPU nanoseconds per operation"
	var ticks []plot.Tick
	for _, n := range sizes {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: measure.Count(n)})
	}
	return p, addLines(p, wheelSeries, ticks, func(name string, at plot.Tick) float64 {
		return r.meanCost(name, int(at.Value))
	})
}

func (r Results) lateness() (*plot.Plot, error) {
	p := newPlot("Median lateness in an idle process")
	p.X.Label.Text, p.Y.Label.Text = "delay", "microseconds late"
	ticks := []plot.Tick{
		{Value: 50, Label: "50us"}, {Value: 200, Label: "200us"}, {Value: 1e3, Label: "1ms"},
		{Value: 1e4, Label: "10ms"}, {Value: 5e5, Label: "500ms"},
	}
	return p, addLines(p, latenessSeries, ticks, func(name string, at plot.Tick) float64 {
		return r.row("Lateness", at.Label, 1000).get(name, eventloop.P50)
	})
}

// addLines draws a line for each series on logarithmic axes, through whichever of
// the ticks it was measured at, and leaves room for the legend at the right.
func addLines(p *plot.Plot, all []series, ticks []plot.Tick, y func(name string, at plot.Tick) float64) error {
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.ConstantTicks(ticks)
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(decades)
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 225}
	p.Add(grid)
	for _, s := range all {
		var points plotter.XYs
		for _, tick := range ticks {
			if value := y(s.name, tick); !math.IsNaN(value) {
				points = append(points, plotter.XY{X: tick.Value, Y: value})
			}
		}
		if points == nil {
			return plotter.ErrNoData
		}
		line, dots, err := plotter.NewLinePoints(points)
		if err != nil {
			return err
		}
		line.Color, line.Width = s.color, 2
		dots.Color, dots.Shape = s.color, draw.CircleGlyph{}
		p.Add(line, dots)
		p.Legend.Add(s.label, line)
	}
	p.Legend.Top, p.Legend.Padding, p.Legend.TextStyle.Font.Size = true, 4, 11
	p.X.Max *= math.Pow(p.X.Max/p.X.Min, 0.5)
	p.Y.Min = math.Pow(10, math.Floor(math.Log10(p.Y.Min)))
	p.Y.Max *= 1.3
	return nil
}

func decades(lo, hi float64) (ticks []plot.Tick) {
	for exp := int(math.Round(math.Log10(lo))); math.Pow10(exp) <= hi; exp++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(exp), Label: strconv.FormatFloat(math.Pow10(exp), 'f', -1, 64)})
	}
	return ticks
}

// label writes a caption to the right of a point.
func label(at plotter.XY, caption string, c color.Color) *plotter.Labels {
	style := text.Style{Color: c, Font: font.From(plot.DefaultFont, 11), YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
	return &plotter.Labels{XYs: plotter.XYs{at}, Labels: []string{caption}, TextStyle: []text.Style{style}, Offset: vg.Point{X: 4}}
}
