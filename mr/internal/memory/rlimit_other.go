//go:build !linux

package memory

// AddressSpace is how much more the process may map. Only Linux enforces a limit.
func AddressSpace() (left int64, limited bool) { return 0, false }
