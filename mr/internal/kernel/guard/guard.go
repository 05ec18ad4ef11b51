// Package guard gives tests inputs that end at a page which cannot be read, so
// that a kernel which reads too far faults.
package guard

import (
	"os"
	"testing"
)

// Copy returns a copy of data that ends at a guard page and lasts for the test.
func Copy(tb testing.TB, data []byte) []byte {
	tb.Helper()
	page := os.Getpagesize()
	end := (len(data) + page - 1) / page * page
	out := allocate(tb, end, page)[end-len(data) : end : end]
	copy(out, data)
	return out
}
