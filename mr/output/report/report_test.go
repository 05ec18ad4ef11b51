package report

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
)

func pageOf(t *testing.T, pairs ...mr.Pair) string {
	t.Helper()
	s := output.NewSummary(TopKeys)
	s.Observe()(pairs)
	var html strings.Builder
	if err := Write(&html, s, mr.Stats{Files: 2, Bytes: 1_234_567}); err != nil {
		t.Fatal(err)
	}
	// The template writes ZgotmplZ in place of a value that it does not trust.
	if bad := regexp.MustCompile(`NaN|Inf|ZgotmplZ|<script|https?:|url\(`).FindString(html.String()); bad != "" {
		t.Errorf("the page holds %q", bad)
	}
	return html.String()
}

func wantText(t *testing.T, html string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(html, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestZipfianCounts(t *testing.T) {
	pairs := make([]mr.Pair, 100_000)
	for i := range pairs {
		pairs[i] = mr.Pair{Key: fmt.Appendf(nil, "w%d", i), Value: int64(1e7 / (i + 1))}
	}
	html := pageOf(t, pairs...)
	wantText(t, html, "1.23 MB in 2 files", ">100,000<", ">w99<", ">10,000,000<", "<sup>−1.00</sup>")
	if strings.Contains(html, ">w100<") || len(html) > 100_000 {
		t.Errorf("the page lists too much: %d bytes", len(html))
	}
}

func TestKeysStayText(t *testing.T) {
	html := pageOf(t, mr.Pair{Key: []byte("\"></bdi><script>x\u202e\xff"), Value: 1})
	wantText(t, html, `>&#34;&gt;&lt;/bdi&gt;&lt;script&gt;x\u202e\xff</bdi>`)
}

func TestDegenerateCounts(t *testing.T) {
	wantText(t, pageOf(t), "There are no keys")
	wantText(t, pageOf(t, mr.Pair{Value: 1}), "1 key<", "100.00%")
	wantText(t, pageOf(t, mr.Pair{Key: []byte("a"), Value: -123456}, mr.Pair{Key: []byte("b")}), "-123,456")
	wantText(t, pageOf(t, mr.Pair{Key: make([]byte, 1<<20), Value: math.MaxInt64}, mr.Pair{Value: math.MaxInt64}),
		"18,446,744,073,709,551,614")
}

func TestCoveringAgainstEveryKey(t *testing.T) {
	frequencies := []output.Frequency{{Count: 500, Keys: 1}, {Count: 40, Keys: 3}, {Count: 7, Keys: 20}, {Count: 1, Keys: 240}}
	r := newRanks(frequencies)
	var keys, tokens int64
	goal := int64(1)
	for _, f := range frequencies {
		for range f.Keys {
			keys, tokens = keys+1, tokens+f.Count
			if count, share := r.at(float64(keys)); count != float64(f.Count) || share != float64(tokens)/1000 {
				t.Fatalf("rank %d has count %v and share %v", keys, count, share)
			}
			for ; 10*goal <= tokens; goal++ {
				if got := r.covering(float64(goal)); got != float64(keys) {
					t.Fatalf("%d%% takes %v keys, want %d", goal, got, keys)
				}
			}
		}
	}
}
