package report

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/tunerd/tunerd/internal/bench"
)

// palette can be told apart with the common kinds of colour blindness.
var palette = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"}

func colour(i int) string { return palette[i%len(palette)] }

// The layout of a plot, in pixels.
const (
	plotWidth             = 1040
	plotTop               = 110
	curveLeft, curveRight = 70, 470
	dotsLeft, dotsRight   = 710, 1010
	leastHeight           = 320
)

type canvas struct{ strings.Builder }

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) text(x, y float64, anchor, weight, text string) {
	c.add(`<text x="%.1f" y="%.1f" text-anchor="%s" font-weight="%s" fill="#222">%s</text>`, x, y, anchor, weight, html.EscapeString(cleanLine(text)))
}

func (c *canvas) line(x1, y1, x2, y2 float64, stroke string) {
	c.add(`<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" stroke="%s"/>`, x1, y1, x2, y2, stroke)
}

func (c *canvas) dot(x, y float64, fill string) {
	c.add(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, x, y, fill)
}

// logAxis draws the grid of a logarithmic axis of trials, and returns its scale.
func (c *canvas) logAxis(least, most int, left, right, bottom float64, ticks []int) func(float64) float64 {
	span := max(math.Log(float64(most)/float64(least)), 1e-9)
	x := func(trials float64) float64 { return left + (right-left)*math.Log(trials/float64(least))/span }
	for _, tick := range ticks {
		c.line(x(float64(tick)), plotTop, x(float64(tick)), bottom, "#ddd")
		c.text(x(float64(tick)), bottom+18, "middle", "normal", comma(tick))
	}
	c.text((left+right)/2, bottom+38, "middle", "normal", "trials")
	return x
}

// Plot returns a comparison of strategies as an SVG image.
func Plot(r bench.Report) []byte {
	height := max(leastHeight, (len(r.Recordings)+1)*(14+7*len(r.Strategies)))
	bottom := float64(plotTop + height)
	var c canvas
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %.0f" width="%[1]d" height="%.0[2]f" font-family="sans-serif" font-size="13">`, plotWidth, bottom+56)
	c.add(`<rect width="100%%" height="100%%" fill="white"/>`)
	c.text(20, 28, "start", "bold", benchTitle(r)+"; 95% intervals over seeds")
	x := 26.0
	for i, s := range r.Strategies {
		c.dot(x, 52, colour(i))
		c.text(x+10, 56, "start", "normal", s.Name)
		x += 36 + 7.5*float64(widths.String(s.Name))
	}
	c.shareCurves(r, bottom)
	c.trialDots(r, bottom)
	c.add("</svg>")
	return []byte(c.String())
}

func (c *canvas) shareCurves(r bench.Report, bottom float64) {
	c.text(curveLeft, plotTop-16, "start", "bold", "Share of the optimum (higher is better)")
	tenths := 9
	for _, s := range r.Strategies {
		tenths = min(tenths, int(10*s.Overall.Shares[0].Interval[0]))
	}
	y := func(share float64) float64 { return plotTop + (bottom-plotTop)*(1-share)/(1-float64(tenths)/10) }
	for tenth := tenths; tenth <= 10; tenth++ {
		tick := float64(tenth) / 10
		c.line(curveLeft, y(tick), curveRight, y(tick), "#ddd")
		c.text(curveLeft-8, y(tick)+4, "end", "normal", fmt.Sprintf("%.1f", tick))
	}
	x := c.logAxis(r.Budgets[0], r.Budgets[len(r.Budgets)-1], curveLeft, curveRight, bottom, r.Budgets)
	for i, s := range r.Strategies {
		var curve, band string
		for _, at := range s.Overall.Shares {
			point := func(share float64) string { return fmt.Sprintf("%.1f,%.1f ", x(float64(at.Trials)), y(share)) }
			curve, band = curve+point(at.Value), point(at.Interval[0])+band+point(at.Interval[1])
			c.dot(x(float64(at.Trials)), y(at.Value), colour(i))
		}
		c.add(`<polygon points="%s" fill="%s" fill-opacity="0.18"/>`, band, colour(i))
		c.add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, curve, colour(i))
	}
}

func (c *canvas) trialDots(r bench.Report, bottom float64) {
	c.text(dotsLeft, plotTop-16, "start", "bold", "Trials to within 5% (lower is better)")
	var ticks []int
	for tick := 1; 2*tick <= r.MaxTrials; tick *= 10 {
		ticks = append(ticks, tick)
	}
	x := c.logAxis(1, r.MaxTrials, dotsLeft, dotsRight, bottom, append(ticks, r.MaxTrials))
	rowHeight := (bottom - plotTop) / float64(len(r.Recordings)+1)
	row := func(index int, name, weight string, of func(bench.Standing) bench.Estimate) {
		top := plotTop + float64(index)*rowHeight
		c.line(dotsLeft, top+rowHeight, dotsRight, top+rowHeight, "#eee")
		const longest = 30
		if runes := []rune(name); len(runes) > longest {
			name = "…" + string(runes[len(runes)-longest+1:])
		}
		c.text(dotsLeft-10, top+rowHeight/2+4, "end", weight, name)
		for i, s := range r.Strategies {
			e, y := of(s), top+rowHeight/2+7*(float64(i)-float64(len(r.Strategies)-1)/2)
			c.line(x(e.Interval[0]), y, x(e.Interval[1]), y, colour(i))
			c.dot(x(e.Value), y, colour(i))
		}
	}
	for i, recording := range r.Recordings {
		row(i, recording.Name, "normal", func(s bench.Standing) bench.Estimate { return s.Recordings[i].Trials })
	}
	row(len(r.Recordings), "overall", "bold", func(s bench.Standing) bench.Estimate { return s.Overall.Trials })
}
