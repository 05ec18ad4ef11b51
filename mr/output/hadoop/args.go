package hadoop

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// maxReducers is as many as have five-digit names.
const maxReducers = 100_000

// Parse reads the arguments [-D key=value]... IN... OUT. Its errors are errors of usage.
func Parse(args []string) (*Job, error) {
	j := &Job{reducers: 1, separator: "\t", basename: "part"}
	var paths []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			paths = append(paths, args[i+1:]...)
			break
		}
		if !strings.HasPrefix(arg, "-") {
			paths = append(paths, arg)
			continue
		}
		setting, ok := strings.CutPrefix(arg, "-D")
		if !ok {
			return nil, fmt.Errorf("option %q is not supported: give settings with -D key=value", arg)
		}
		if setting == "" && i+1 < len(args) {
			i++
			setting = args[i]
		}
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("-D takes key=value, not %q", setting)
		}
		if err := j.set(strings.TrimSpace(key), value); err != nil {
			return nil, fmt.Errorf("-D %q: %w", setting, err)
		}
	}
	if len(paths) < 2 {
		return nil, errors.New("an input and an output are needed: [-D key=value]... IN... OUT")
	}
	for i, path := range paths {
		var err error
		if paths[i], err = localPath(path, runtime.GOOS == "windows"); err != nil {
			return nil, err
		}
	}
	last := len(paths) - 1
	j.inputs, j.out = paths[:last], filepath.Clean(paths[last])
	return j, nil
}

// set honours or refuses each key that changes what the example writes, under its present and
// its deprecated name. Like Hadoop, it accepts any other.
func (j *Job) set(key, value string) error {
	word := strings.TrimSpace(value)
	usual := false // whether value is as good as not setting the key
	switch key {
	case "mapreduce.job.reduces", "mapred.reduce.tasks":
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > maxReducers {
			return fmt.Errorf("the number of reducers must be from 1 to %d", maxReducers)
		}
		j.reducers = n
		return nil
	case "mapreduce.output.textoutputformat.separator", "mapred.textoutputformat.separator":
		j.separator = value
		return nil
	case "mapreduce.output.basename":
		if value == "" || strings.ContainsAny(value, `/\:`) {
			return errors.New("the name of the part files must be a plain file name")
		}
		j.basename = value
		return nil
	case "mapreduce.fileoutputcommitter.marksuccessfuljobs":
		j.noSuccess = strings.EqualFold(word, "false")
		return nil

	case "fs.defaultFS", "fs.default.name":
		usual = word == "local" || strings.HasPrefix(word, "file:")
	case "mapreduce.output.fileoutputformat.compress", "mapred.output.compress",
		"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs":
		usual = !strings.EqualFold(word, "true")
	case "mapreduce.job.inputformat.class", "mapreduce.inputformat.class":
		usual = word == "org.apache.hadoop.mapreduce.lib.input.TextInputFormat"
	case "mapreduce.job.outputformat.class", "mapreduce.outputformat.class":
		usual = word == "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat"
	case "mapreduce.job.partitioner.class", "mapreduce.partitioner.class":
		usual = word == "org.apache.hadoop.mapreduce.lib.partition.HashPartitioner"
	case "mapreduce.input.linerecordreader.line.maxlength", "mapred.linerecordreader.maxlength":
		usual = word == "2147483647"
	case "textinputformat.record.delimiter",
		"mapreduce.input.fileinputformat.inputdir", "mapred.input.dir",
		"mapreduce.input.pathFilter.class", "mapred.input.pathFilter.class",
		"mapreduce.job.output.key.comparator.class", "mapred.output.key.comparator.class",
		"mapreduce.job.output.group.comparator.class", "mapred.output.value.groupfn.class",
		"mapreduce.job.combiner.group.comparator.class", "mapred.combiner.group.comparator.class":
	default:
		return nil
	}
	if !usual {
		return errors.New("this setting would change the output, and is not supported")
	}
	return nil
}

// localPath returns the path that arg names. As in Hadoop, a colon before any slash ends a
// scheme, and percent signs in a URI are literal.
func localPath(arg string, windows bool) (string, error) {
	scheme, path, found := strings.Cut(arg, ":")
	switch {
	case arg == "":
		return "", errors.New("a path is empty")
	case !found || strings.ContainsAny(scheme, `/\`) || windows && len(scheme) == 1:
		return arg, nil
	case !strings.EqualFold(scheme, "file"):
		return "", fmt.Errorf("%q: the scheme %q is not supported, only local paths and file:// URIs", arg, scheme)
	}
	if rest, ok := strings.CutPrefix(path, "//"); ok {
		host, _, _ := strings.Cut(rest, "/")
		if host != "" && host != "localhost" {
			return "", fmt.Errorf("%q: the host %q is not supported; a local URI starts with file:///", arg, host)
		}
		path = rest[len(host):]
	}
	if !strings.HasPrefix(path, "/") {
		return "", fmt.Errorf("%q: a file URI needs an absolute path", arg)
	}
	if windows && len(path) > 2 && path[2] == ':' {
		path = path[1:]
	}
	return path, nil
}
