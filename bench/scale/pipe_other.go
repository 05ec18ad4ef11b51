//go:build !linux

package main

import "os"

// lender returns a function that writes a block to the pipe.
func lender(pipe *os.File) func([]byte) error {
	return func(block []byte) error {
		_, err := pipe.Write(block)
		return err
	}
}

func preferHugePages([]byte) {}
