package report

import (
	"image/color"
	"math"
	"os"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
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
var latenessSeries = []series{
	{"std", "package time", rgb(213, 94, 0)},
	{"precise", "precise", rgb(0, 158, 115)},
	{"loop", "loop", rgb(0, 114, 178)},
	{"loop-spin", "loop, WithSpin(100µs)", rgb(86, 180, 233)},
}

var latenessTicks = []plot.Tick{
	{Value: 50, Label: "50us"}, {Value: 200, Label: "200us"}, {Value: 1e3, Label: "1ms"},
	{Value: 1e4, Label: "10ms"}, {Value: 5e5, Label: "500ms"},
}

// Plotted returns the keys of the cases that Plot needs.
func Plotted() (keys []string) {
	for _, tick := range latenessTicks {
		keys = append(keys, latenessKey(tick))
	}
	return keys
}

func latenessKey(tick plot.Tick) string {
	return Key("Lateness", measure.Case{Work: tick.Label, N: 1000})
}

// Plot draws the lateness of timers in an idle process, as SVG.
func (r Results) Plot(path string) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	p := plot.New()
	p.Title.Text, p.Title.Padding = "Median lateness of AfterFunc in an idle process, µs", 10
	p.Title.TextStyle.Font.Size = 13
	p.X.Label.Text = "delay"
	p.X.Tick.Label.Font.Size, p.Y.Tick.Label.Font.Size = 11, 11
	err := addLines(p, latenessSeries, latenessTicks, func(name string, at plot.Tick) float64 {
		return row(r[latenessKey(at)]).get(name, realtime.P50)
	})
	if err != nil {
		return err
	}
	return writeSVG(p, path)
}

// writeSVG draws p with a margin, and its legend beside it.
func writeSVG(p *plot.Plot, path string) error {
	const width, height, margin, legendWidth = 560, 260, 14, 170
	svg := vgsvg.New(width, height)
	page := draw.New(svg)
	page.SetColor(color.White)
	page.Fill(page.Path())
	area := draw.Crop(page, margin, -margin, margin, -margin)

	p.Legend.Draw(draw.Crop(page, width-legendWidth, 0, 0, -3*margin))
	p.Legend = plot.NewLegend()
	p.Draw(draw.Crop(area, 0, -legendWidth, 0, 0))

	var b strings.Builder
	if _, err := svg.WriteTo(&b); err != nil {
		return err
	}
	// Few readers have the font that the text was measured in. These have its widths.
	portable := strings.ReplaceAll(b.String(), "Liberation Sans", "Liberation Sans,Arial,Helvetica,sans-serif")
	return os.WriteFile(path, []byte(portable), 0o644)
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
