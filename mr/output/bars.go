package output

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
)

const (
	defaultWidth = 80
	maxLabel     = 60 // columns
	minLabel     = 4
	minBar       = 4
	ellipsis     = "…"
	// eighths[:3*n] ends with the block that is n eighths wide.
	eighths = "▏▎▍▌▋▊▉█"
)

// An extent is the most that any row of a chart needs.
type extent struct {
	label, figure int // columns
	magnitude     float64
}

func (e extent) union(other extent) extent {
	return extent{max(e.label, other.label), max(e.figure, other.figure), max(e.magnitude, other.magnitude)}
}

// A bar is a row of a chart. Its memory is used again for the next.
type bar struct {
	label, figure []byte
	value         float64
	valid         bool // the key is UTF-8
}

// addLabel appends as much of text to the label as could ever be shown.
func (b *bar) addLabel(text []byte) { b.label = append(b.label, rows.Head(text, 32*maxLabel)...) }

// fitChart takes a first look at the pairs, since the first bar's length depends on all the others.
func fitChart(from source, l layout, o Options) (*chart, error) {
	var mu sync.Mutex
	var all extent
	q := o.Query
	q.Observe = nil
	err := from.scan(q, func() func([]mr.Pair) error {
		var seen extent
		var b bar
		var label []byte
		return func(pairs []mr.Pair) error {
			for _, p := range pairs {
				l.describe(&b, p)
				width := 0
				if seen.label < maxLabel {
					label, width = appendLabel(label[:0], b.label, maxLabel)
				}
				seen = seen.union(extent{width, len(b.figure), math.Abs(b.value)})
			}
			mu.Lock()
			defer mu.Unlock()
			all = all.union(seen)
			return nil
		}
	})
	return newChart(all, l, o.Width), err
}

// A chart lays out rows of a label, a figure and a bar. It is safe for concurrent use.
type chart struct {
	extent
	layout layout
	bar    int    // columns
	spaces string // enough for any row
}

func newChart(e extent, l layout, width int) *chart {
	// Some terminals wrap a line that reaches the last column.
	room := cmp.Or(width, defaultWidth) - 1 - e.figure - len("  "+" ")
	e.label = min(e.label, max(room/2, minLabel))
	return &chart{e, l, max(room-e.label, minBar), strings.Repeat(" ", e.label+2+e.figure)}
}

func (c *chart) newLines() lines {
	var b bar
	return func(dst []byte, pairs []mr.Pair) (_ []byte, valid bool) {
		valid = true
		for _, p := range pairs {
			c.layout.describe(&b, p)
			dst, valid = c.appendRow(dst, b.label, b.figure, b.value), valid && b.valid
		}
		return dst, valid
	}
}

// appendRow draws a positive value in solid blocks, to an eighth of a column, and a negative one shaded.
func (c *chart) appendRow(dst, key, figure []byte, value float64) []byte {
	dst, width := appendLabel(dst, key, c.label)
	dst = append(dst, c.spaces[width+len(figure):]...)
	dst = append(dst, figure...)
	if value == 0 {
		return append(dst, '\n')
	}
	dst = append(dst, ' ')
	length := max(int(math.Round(math.Abs(value)/c.magnitude*float64(8*c.bar))), 1)
	if value < 0 {
		return append(appendRepeat(dst, "░", max(length/8, 1)), '\n')
	}
	dst = appendRepeat(dst, "█", length/8)
	if n := length % 8; n > 0 {
		dst = append(dst, eighths[3*(n-1):3*n]...)
	}
	return append(dst, '\n')
}

// appendLabel appends key, escaped and cut to limit columns, and returns how many it takes.
func appendLabel(dst, key []byte, limit int) (_ []byte, width int) {
	switch plain := printableASCII(key[:min(len(key), limit+1)]); {
	case plain && len(key) <= limit:
		return append(dst, key...), len(key)
	case plain:
		return append(append(dst, key[:limit-1]...), ellipsis...), limit
	}
	// The library's default depends on the locale, and the output must not.
	cells := runewidth.Condition{StrictEmojiNeutral: true}
	head := rows.Head(key, 16*maxLabel)
	label := string(rows.Escape(nil, head))
	if len(head) < len(key) {
		label += ellipsis
	}
	label = cells.Truncate(label, limit, ellipsis)
	return append(dst, label...), cells.StringWidth(label)
}

func printableASCII(key []byte) bool {
	const ones = 0x0101010101010101
	for ; len(key) >= 8; key = key[8:] {
		// A byte below a space borrows, and one above a tilde has its high bit set, or gains it.
		if word := binary.LittleEndian.Uint64(key); (word|(word-' '*ones)|(word+ones))&(0x80*ones) != 0 {
			return false
		}
	}
	for _, c := range key {
		if c < ' ' || c > '~' {
			return false
		}
	}
	return true
}

func appendRepeat(dst []byte, s string, n int) []byte {
	for range n {
		dst = append(dst, s...)
	}
	return dst
}
