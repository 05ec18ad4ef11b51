// Package fault words the errors of the file system as the rest of the project does: name first, and quoted.
package fault

import (
	"errors"
	"fmt"
)

// At says that an action on path failed, in place of the path and system call that err names. It keeps nil.
func At(path, action string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("%q: cannot %s: %w", path, action, err)
}
