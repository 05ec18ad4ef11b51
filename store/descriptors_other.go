//go:build !unix

package store

// Windows has no limit on handles that a merge could reach.
func descriptorLimit() int { return 1 << 16 }
