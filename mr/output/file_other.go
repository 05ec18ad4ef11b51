//go:build !linux

package output

import (
	"errors"
	"os"
)

func createUnnamed(string) *os.File { return nil }

func linkUnnamed(*os.File, string) error { return errors.ErrUnsupported }
