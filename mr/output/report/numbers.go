package report

import (
	"fmt"
	"strconv"
)

func integer(n int64) string { return grouped(strconv.FormatInt(n, 10)) }

// grouped puts commas between the thousands of an integer.
func grouped(digits string) string {
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return integer(n) + " " + noun
}

func percent(share float64) string {
	if share > 0 && share < 0.00005 {
		return "<0.01%"
	}
	return fmt.Sprintf("%.2f%%", 100*share)
}

func byteSize(n int64) string {
	if n < 1000 {
		return plural(n, "byte")
	}
	size, unit := float64(n)/1000, 0
	for ; size >= 999.5; size /= 1000 {
		unit++
	}
	return fmt.Sprintf("%.3g %cB", size, "kMGTPE"[unit])
}

// powerOfTen labels a tick of a logarithmic axis.
func powerOfTen(exponent int) string {
	suffixes := [...]string{"", "k", "M", "B", "T"}
	if exponent/3 >= len(suffixes) {
		return "1e" + strconv.Itoa(exponent)
	}
	return "100"[:1+exponent%3] + suffixes[exponent/3]
}
