package report

import (
	"strings"
	"testing"

	"github.com/verge/verge/bench/measure"
)

func TestSpliceLeavesTheProseAlone(t *testing.T) {
	page, err := Splice("before\n<!-- bench:a -->old<!-- /bench:a -->\nafter\n", "a", "new\n")
	if want := "before\n<!-- bench:a -->\n\nnew\n\n<!-- /bench:a -->\nafter\n"; page != want || err != nil {
		t.Fatalf("got %q, %v; want %q", page, err, want)
	}
	grown, err := Splice(page, "b", "more\n")
	if want := page + "\n<!-- bench:b -->\n\nmore\n\n<!-- /bench:b -->\n"; grown != want || err != nil {
		t.Errorf("got %q, %v; want %q", grown, err, want)
	}
	if _, err := Splice("<!-- bench:a --> prose", "a", ""); err == nil {
		t.Error("a marker with no end was accepted")
	}
}

func TestTableShowsRatiosAndGaps(t *testing.T) {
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

func TestTargetsJudgeAgainstTheFastestPeer(t *testing.T) {
	results := Results{}
	if got := results.Targets(); got != "" {
		t.Errorf("with nothing measured:\n%s", got)
	}
	for _, work := range coreWorkloads {
		results["Wheel/work="+work+"/n=1k"] = row{verge: {measure.CPU: 10}, "heap": {measure.CPU: 30}, "other": {measure.CPU: 18}}
	}
	got := strings.Join(strings.Fields(results.Targets()), " ")
	for _, want := range []string{
		"the fastest peer, mean at 1k | ≥ 2× | 1.80× | **missed** |",
		"the indexed heap, mean at 1k | ≥ 2× | 3.00× | met |",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
	if strings.Contains(got, "1M") {
		t.Errorf("a verdict on what was not measured: %s", got)
	}
}
