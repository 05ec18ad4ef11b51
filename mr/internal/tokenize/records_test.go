package tokenize

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/tokenize/reference"
	"example.com/wordcount/mr/tokens"
)

func countsRig(t *testing.T, o tokens.Options, skipBad bool) *rig {
	return newRig(t, Config{Tokens: o, Kernel: fastest(), Counts: true, SkipBad: skipBad})
}

func TestCountsAreAddedUp(t *testing.T) {
	file := []byte("a b\t4294967295\nA B\t1\r\n\nx\ty\t-3\r\t7\nthe\t5\nzero\t0\nmost\t9223372036854775807")
	want := tally{"a b": 1 << 32, "x\ty": -3, "": 7, "zero": 0, "most": 1<<63 - 1}
	for _, size := range []int{1, len(file)} {
		r := countsRig(t, tokens.Options{Lower: true, Stopwords: []string{"The"}}, false)
		err := r.mapFile(file, size)
		if diff := difference(r.counts, want); err != nil || diff != "" {
			t.Errorf("batches of %d: %v%s", size, err, diff)
		}
	}
}

func TestBadCounts(t *testing.T) {
	for line, cause := range map[string]string{"b 1": "no TAB", "b\t": "no integer", "b\t1.5": "no integer", "7": "no TAB"} {
		file := []byte("a\t1\n" + line + "\na\t2\n")
		wantError(t, countsRig(t, tokens.Options{}, false).mapFile(file, 100), `"file": byte 4: `, cause, "Input.SkipBad")
		r := countsRig(t, tokens.Options{}, true)
		if err := r.mapFile(file, 100); err != nil || len(r.skipped) != 1 || difference(r.counts, tally{"a": 3}) != "" {
			t.Errorf("%q: %v, skipped %v, counts %v", line, err, r.skipped, r.counts)
		}
	}
	wantError(t, countsRig(t, tokens.Options{}, true).mapFile([]byte("a\t9223372036854775808"), 100), "overflow")
}

func FuzzParseCount(f *testing.F) {
	for _, seed := range []string{"a\t1", "\t\t-5", "1\t999999999999999999", "a\t9999999999999999999", "12", "a\t+0", "a\t1_0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		tab := strings.LastIndexByte(line, '\t')
		want, wantErr := strconv.ParseInt(line[tab+1:], 10, 64)
		keyLen, got, err := parseCount([]byte(line))
		if (err == nil) != (tab >= 0 && wantErr == nil) || err == nil && (keyLen != tab || got != want) {
			t.Errorf("%q: got %d, %d, %v", line, keyLen, got, err)
		}
	})
}

func recordsOf(t *testing.T, b *record.Batch) (records []string) {
	err := EachRecord(b, func(record []byte, offset int64) error {
		if cap(record) != len(record) {
			t.Errorf("appending to %q would overwrite the batch", record)
		}
		records = append(records, fmt.Sprintf("%d:%s", offset, record))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestEachRecord(t *testing.T) {
	lines := &record.Batch{Text: []byte("\na b\r\n\rc"), Offset: 10}
	if got, want := recordsOf(t, lines), []string{"10:", "11:a b", "16:", "17:c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	values := fieldBatch("a\nb", "", "c")
	if got, want := recordsOf(t, values), []string{"0:a\nb", "100:", "200:c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	many := strings.Repeat("line\r\n\n", 3*windowLen)
	if got, want := len(recordsOf(t, &record.Batch{Text: []byte(many)})), len(reference.Lines(many)); got != want {
		t.Errorf("got %d lines, want %d", got, want)
	}
	stop := errors.New("stop")
	for _, b := range []*record.Batch{lines, values} {
		if err := EachRecord(b, func([]byte, int64) error { return stop }); err != stop {
			t.Errorf("got %v, want the visitor's error", err)
		}
	}
}
