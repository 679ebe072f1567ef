package report

import (
	"slices"
	"testing"

	"github.com/verge/verge/bench/measure"
)

func TestFillRewritesOnlyTheTables(t *testing.T) {
	suites := []measure.Suite{{Name: "S", Cases: []measure.Case{{Work: "a", N: 1}, {Work: "a", N: 1e3}, {Work: "b", N: 1}, {Work: "c", N: 1}}}}
	results := Results{
		"S/work=a/n=1":  {"x": {"p": 1, "q": 2}, "y": {"p": 3}},
		"S/work=a/n=1k": {"x": {"p": 4, "q": 5}},
	}
	const begin, end = "before\n<!-- bench S =[ab] p,q x,y -->\n", "<!-- /bench -->\nafter\n"
	page, missing, err := results.Fill(begin+"old\n"+end, suites)
	want := begin + `| work |      n |                         x |        y |
| ---- | -----: | ------------------------: | -------: |
| a    | 1 · 1k | 1.00 / 2.00 · 4.00 / 5.00 | 3.00 · – |
| b    |      1 |                         – |        – |
` + end
	if page != want || !slices.Equal(missing, []string{"S/work=b/n=1"}) || err != nil {
		t.Errorf("got\n%s%q, %v; want\n%s", page, missing, err, want)
	}
	for _, request := range []string{"T . p x", "S z p x", "S ( p x", "S ."} {
		if _, _, err := results.Fill("<!-- bench "+request+" --><!-- /bench -->", suites); err == nil {
			t.Errorf("%q was accepted", request)
		}
	}
}

func TestTableShowsRatiosAndGaps(t *testing.T) {
	const verge = "verge"
	contenders := []measure.Contender{{Name: verge}, {Name: "peer"}}
	s := measure.Suite{Name: "S", Title: "Title", Metrics: []measure.Metric{measure.Wall}, Cases: []measure.Case{
		{Work: "a", N: 1e3, Contenders: contenders},
		{Work: "b", N: 1e7, Contenders: contenders},
		{Work: "c", N: 64, Contenders: contenders[:1]},
		{Work: "not run", N: 1, Contenders: contenders},
	}}
	results := Results{
		"S/work=a/n=1k":  {verge: {measure.Wall: 8}, "peer": {measure.Wall: 20}},
		"S/work=b/n=10M": {verge: {measure.Wall: 123.4}},
		"S/work=c/n=64":  {verge: {measure.Wall: 1}},
	}
	want := `Title.

| work |   n |  unit | verge |         peer |
| ---- | --: | ----: | ----: | -----------: |
| a    |  1k | ns/op |  8.00 | 20.0 (2.50×) |
| b    | 10M | ns/op |   123 |      skipped |
| c    |  64 | ns/op |  1.00 |          n/a |
`
	if got := results.Table(s); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
