//go:build !unix

package guard

import "testing"

// allocate sets no guard here; the same kernels meet one on other systems.
func allocate(_ testing.TB, open, _ int) []byte { return make([]byte, open) }
