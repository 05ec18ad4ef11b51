package measure

import (
	"fmt"
	"strings"
	"time"
)

// A Table prints Markdown a row at a time, as results come. It holds the widths
// of the columns.
type Table []int

// Header prints the names of the columns.
func (t Table) Header(names ...string) {
	t.Row(names...)
	var rules []string
	for _, width := range t {
		rules = append(rules, strings.Repeat("-", width))
	}
	t.Row(rules...)
}

// Row prints one cell for each column.
func (t Table) Row(cells ...string) {
	for i, width := range t {
		fmt.Printf("| %-*s ", width, cells[i])
	}
	fmt.Println("|")
}

// MiB formats a number of bytes.
func MiB(n int64) string { return fmt.Sprintf("%.0f MiB", float64(n)/(1<<20)) }

// Seconds formats a time, more finely if it is short.
func Seconds(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.4f", d.Seconds())
	}
	return fmt.Sprintf("%.3f", d.Seconds())
}
