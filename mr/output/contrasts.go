package output

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/table"
)

// contrasts is the layout of a comparison. Its pairs are those of a join, whose values are the bits of G².
type contrasts struct {
	style
	total sizes
}

func (contrasts) columns() []table.Column {
	return []table.Column{
		{Name: "key", Type: table.Text}, {Name: "count_a", Type: table.Int}, {Name: "count_b", Type: table.Int},
		{Name: "log2_ratio", Type: table.Float}, {Name: "g2", Type: table.Float},
	}
}

func (contrasts) text(dst []mr.Pair, _ int, pairs []mr.Pair) []mr.Pair {
	for _, p := range pairs {
		key, _, _ := mr.SplitJoined(p.Key)
		dst = append(dst, mr.Pair{Key: key})
	}
	return dst
}

func (c contrasts) numbers(dst []uint64, column int, pairs []mr.Pair) []uint64 {
	const ratioColumn = 3
	for _, p := range pairs {
		_, a, b := mr.SplitJoined(p.Key)
		value := uint64([...]int64{1: a, 2: b, 4: p.Value}[column])
		if column == ratioColumn {
			value = math.Float64bits(c.total.ratio(a, b))
		}
		dst = append(dst, value)
	}
	return dst
}

// describe draws G²: solid for a key that is more frequent in A, and shaded for B.
func (c contrasts) describe(row *bar, p mr.Pair) {
	key, a, b := mr.SplitJoined(p.Key)
	*row = bar{row.label[:0], fmt.Appendf(row.figure[:0], "%d : %d", a, b), math.Float64frombits(uint64(p.Value)), utf8.Valid(key)}
	row.addLabel(key)
	// The ratio takes zero as a half, which can mislead when the stores differ much in size.
	if a == 0 || b > 0 && c.total.ratio(a, b) < 0 {
		row.value = -row.value
	}
}

func (c contrasts) newLines() lines { return lineByLine((&contrastLines{contrasts: c}).appendLine) }

func (c contrasts) appendLine(dst []byte, p mr.Pair, flush func([]byte) error) ([]byte, bool, error) {
	return (&contrastLines{contrasts: c}).appendLine(dst, p, flush)
}

// contrastLines remembers what it last wrote around a key. Most keys have the same two counts as the one before.
type contrastLines struct {
	contrasts
	a, b          int64
	before, after []byte
}

func (c *contrastLines) appendLine(dst []byte, p mr.Pair, flush func([]byte) error) ([]byte, bool, error) {
	key, a, b := mr.SplitJoined(p.Key)
	if c.after == nil || a != c.a || b != c.b {
		c.a, c.b, c.before, c.after = a, b, c.before[:0], c.after[:0]
		ratio, g2 := formatScore(c.total.ratio(a, b)), formatScore(math.Float64frombits(uint64(p.Value)))
		switch c.format {
		case Uniq:
			c.before = fmt.Appendf(c.before, "%7d %7d %8s %11s ", a, b, ratio, g2)
		case JSONL:
			c.before, c.after = append(c.before, '{'), fmt.Appendf(c.after, `"count_a":%d,"count_b":%d,"log2_ratio":%s,"g2":%s}`, a, b, ratio, g2)
		default:
			c.after = fmt.Appendf(c.after, "%[1]s%[2]d%[1]s%[3]d%[1]s%[4]s%[1]s%[5]s", c.separator(), a, b, ratio, g2)
		}
		c.after = append(c.after, '\n')
	}
	dst, err := c.key(key).Append(append(dst, c.before...), flush)
	return append(dst, c.after...), utf8.Valid(key), err
}

// formatScore writes four decimals, and never a negative zero.
func formatScore(score float64) string {
	if math.Abs(score) < 0.00005 {
		score = 0
	}
	return strconv.FormatFloat(score, 'f', 4, 64)
}
