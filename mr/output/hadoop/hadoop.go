// Package hadoop stands in for Hadoop's WordCount example: it takes the same arguments,
// and leaves the same files, byte for byte.
//
// The counting is one ordinary job. Reducers exist only in the output, where each key goes
// to the part file that Hadoop's hash partitioner would choose.
package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output"
	"example.com/wordcount/mr/output/internal/disk"
	"example.com/wordcount/mr/output/internal/fault"
	"example.com/wordcount/mr/tokens"
)

// A Job is a parsed command line of the example.
type Job struct {
	inputs    []string // local paths or globs
	out       string
	reducers  int
	separator string
	basename  string
	noSuccess bool
}

// Run counts the job's inputs into its output folder, which must not exist. Base gives the
// resources, and its sources and tokens are replaced. A run that fails removes the folder.
func (j *Job) Run(ctx context.Context, base mr.Job) (written output.Written, err error) {
	if base.Input.By != "" {
		return written, errors.New("the part files of Hadoop's example have no groups, so Input.By does not apply")
	}
	if _, err := os.Lstat(j.out); err == nil {
		return written, j.errExists()
	}
	if err := listInputs(ctx, j.inputs, &base); err != nil {
		return written, err
	}
	// These and the line ends are what Java's StringTokenizer splits at.
	base.Tokens = tokens.Options{Delimiters: " \t\f"}

	if err := j.claimFolder(); err != nil {
		return written, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(j.out) // without _SUCCESS, what stays is known to be incomplete
		}
	}()
	result, err := base.Run(ctx)
	if err != nil {
		return written, err
	}
	written, err = j.writeParts(ctx, result)
	if err = cmp.Or(err, result.Close()); err == nil && base.BeforeCommit != nil {
		err = base.BeforeCommit(ctx)
	}
	if err != nil {
		return written, err
	}
	return written, j.commit()
}

// commit puts the names of the parts on disk, and only then _SUCCESS.
func (j *Job) commit() error {
	syncDir := func(dir string) error { return fault.At(dir, "sync", disk.SyncDir(dir)) }
	if err := cmp.Or(syncDir(j.out), syncDir(filepath.Join(j.out, ".."))); err != nil || j.noSuccess {
		return err
	}
	return cmp.Or(appendFile(filepath.Join(j.out, "_SUCCESS"), nil, disk.Sync), syncDir(j.out))
}

// claimFolder makes the output folder before the counting, so that two runs cannot share it.
func (j *Job) claimFolder() error {
	if err := os.MkdirAll(filepath.Dir(j.out), 0o777); err != nil {
		return fault.At(j.out, "create", err)
	}
	err := os.Mkdir(j.out, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return j.errExists()
	}
	return fault.At(j.out, "create", err)
}

func (j *Job) errExists() error { return fmt.Errorf("%q: the output directory already exists", j.out) }
