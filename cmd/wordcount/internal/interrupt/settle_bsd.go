//go:build unix && !linux

package interrupt

// Only Linux has calls that wait for these.
func awaitSenders()  {}
func awaitHandlers() {}
