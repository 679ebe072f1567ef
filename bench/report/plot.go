package report

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/bench/realtime"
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
			return fmt.Errorf("%s: %w", name, err)
		}
		return writeSVG(p, height, filepath.Join(dir, name))
	}
	return errors.Join(
		save("headline.svg", 230, r.headline),
		save("scaling.svg", 300, r.scaling),
		save("lateness.svg", 300, r.lateness),
	)
}

// writeSVG draws p with a margin, and its legend beside it.
func writeSVG(p *plot.Plot, height vg.Length, path string) error {
	const width, margin, legendWidth = 560, 14, 170
	svg := vgsvg.New(width, height)
	page := draw.New(svg)
	page.SetColor(color.White)
	page.Fill(page.Path())
	area := draw.Crop(page, margin, -margin, margin, -margin)

	if legend := p.Legend; legend.Left {
		legend.Draw(draw.Crop(page, width-legendWidth, 0, 0, -3*margin))
		p.Legend, area = plot.NewLegend(), draw.Crop(area, 0, -legendWidth, 0, 0)
	}
	p.Draw(area)

	var b strings.Builder
	if _, err := svg.WriteTo(&b); err != nil {
		return err
	}
	// Few readers have the font that the text was measured in. These have its widths.
	portable := strings.ReplaceAll(b.String(), "Liberation Sans", "Liberation Sans,Arial,Helvetica,sans-serif")
	return os.WriteFile(path, []byte(portable), 0o644)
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
	p.X.Label.Text = "geometric mean of churn, reset, extend and hold"
	slowestFirst := slices.SortedFunc(slices.Values(wheelSeries), func(a, b series) int {
		return cmp.Compare(r.meanCost(b.name, 1e6), r.meanCost(a.name, 1e6))
	})
	names := make([]string, len(slowestFirst))
	for place, s := range slowestFirst {
		cost := r.meanCost(s.name, 1e6)
		bar, err := plotter.NewBarChart(plotter.Values{cost}, 17)
		if err != nil {
			return nil, err
		}
		bar.Horizontal, bar.XMin, bar.Color, bar.LineStyle.Width = true, float64(place), s.color, 0
		names[place] = s.label

		caption := fmt.Sprintf("%.0f ns", cost)
		if s.name != verge {
			caption += fmt.Sprintf(" (%.1f×)", cost/r.meanCost(verge, 1e6))
		}
		p.Add(bar, label(plotter.XY{X: cost, Y: bar.XMin}, caption))
	}
	p.NominalY(names...)
	p.HideX()
	p.X.Max, p.Y.Padding = p.X.Max*1.08, 16
	return p, nil
}

func (r Results) scaling() (*plot.Plot, error) {
	p := newPlot("CPU ns per operation: churn, reset, extend and hold")
	p.X.Label.Text = "timers"
	var ticks []plot.Tick
	for _, n := range sizes {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: measure.Count(n)})
	}
	return p, addLines(p, wheelSeries, ticks, func(name string, at plot.Tick) float64 {
		return r.meanCost(name, int(at.Value))
	})
}

func (r Results) lateness() (*plot.Plot, error) {
	p := newPlot("Median lateness in an idle process, µs")
	p.X.Label.Text = "delay"
	ticks := []plot.Tick{
		{Value: 50, Label: "50us"}, {Value: 200, Label: "200us"}, {Value: 1e3, Label: "1ms"},
		{Value: 1e4, Label: "10ms"}, {Value: 5e5, Label: "500ms"},
	}
	return p, addLines(p, latenessSeries, ticks, func(name string, at plot.Tick) float64 {
		return r.row("Lateness", at.Label, 1000).get(name, realtime.P50)
	})
}

// addLines draws a line for each series on logarithmic axes, through whichever of
// the ticks it was measured at.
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
	p.Legend.Top, p.Legend.Left = true, true
	p.Legend.Padding, p.Legend.TextStyle.Font.Size = 6, 11
	p.Y.Min = math.Pow(10, math.Floor(math.Log10(p.Y.Min)))
	p.Y.Max = math.Pow(10, math.Ceil(math.Log10(p.Y.Max)))
	return nil
}

func decades(lo, hi float64) (ticks []plot.Tick) {
	for exp := int(math.Round(math.Log10(lo))); math.Pow10(exp) <= hi; exp++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(exp), Label: strconv.FormatFloat(math.Pow10(exp), 'f', -1, 64)})
	}
	return ticks
}

// label writes a caption to the right of a point.
func label(at plotter.XY, caption string) *plotter.Labels {
	style := text.Style{Color: color.Black, Font: font.From(plot.DefaultFont, 11), YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
	return &plotter.Labels{XYs: plotter.XYs{at}, Labels: []string{caption}, TextStyle: []text.Style{style}, Offset: vg.Point{X: 4}}
}
