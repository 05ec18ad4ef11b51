package answer

import (
	"strings"
	"testing"
)

func TestCheckAcceptsOnlyTheRightAnswer(t *testing.T) {
	var d Digest
	d.AddText([]byte("b a b\nc b a"), Fields)
	for _, c := range []struct {
		format, output string
		order          Order
		right          bool
	}{
		{"tsv", "a\t2\nb\t3\nc\t1\n", ByKey, true},
		{"space", "b 3\na 2\nc 1\n", ByCount, true},
		{"uniq", "      2 a\n      3 b\n      1 c\n", ByKey, true},
		{"csv", "key,count\na,2\nb,3\nc,1\n", ByKey, true},
		{"jsonl", `{"key":"a","count":2}` + "\n" + `{"key":"b","count":3}` + "\n" + `{"key":"c","count":1}`, ByKey, true},
		{"tsv", "a\t2\nb\t3\nc\t1\n", ByCount, false},
		{"tsv", "b\t3\na\t2\nc\t1\n", ByKey, false},
		{"tsv", "a\t3\nb\t2\nc\t1\n", ByKey, false},
		{"tsv", "a\t2\nb\t1\nb\t2\nc\t1\n", ByKey, false},
		{"tsv", "a\t2\nb\t3\nc\t1\nd\t0\n", ByKey, false},
		{"tsv", "a\t2\nb\t3\n", ByKey, false},
		{"tsv", "", ByKey, false},
	} {
		if err := d.Check(strings.NewReader(c.output), c.format, c.order); (err == nil) != c.right {
			t.Errorf("%s %q, by count %v: got %v", c.format, c.output, c.order, err)
		}
	}
}

func TestSame(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	texts := []string{"", "a", long, long + "a", long + "b"}
	for i, got := range texts {
		for j, want := range texts {
			if err := Same(strings.NewReader(got), strings.NewReader(want)); (err == nil) != (i == j) {
				t.Errorf("texts %d and %d: got %v", i, j, err)
			}
		}
	}
}

func TestNgramsGoOnAcrossPieces(t *testing.T) {
	var got []string
	bigrams := Ngrams(2)
	for _, piece := range []string{"a b ", "c\nd\ne ", "f", "", "g"} {
		for key := range bigrams([]byte(piece)) {
			got = append(got, string(key))
		}
	}
	if got, want := strings.Join(got, "|"), "a b|b c|e f"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
