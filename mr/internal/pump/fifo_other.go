//go:build !unix

package pump

// releaseOpen does nothing where opening a pipe does not wait.
func releaseOpen(string) {}
