package tokenize

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/tokenize/reference"
)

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
