package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/pump"
	"example.com/wordcount/mr/internal/schedule"
)

// PathVariable tells the command of Input.Pre which file it is run for. In the
// command's text, a file's name could become a command.
const PathVariable = "WORDCOUNT_FILE"

// commandDescriptors is the most that a command takes, while it starts: its file, both
// ends of three pipes and of the one that reports a failure to start, and the process.
const commandDescriptors = 10

// preprocess shows visit the output of Input.Pre, whose input is raw, or nothing if that is nil.
func (f *File) preprocess(t *schedule.Task, o Origin, raw io.Reader, visit func(*Source) error) error {
	if !f.ownsCommand(raw) {
		if f.Set.Notes.Unread.Set(); f.IsStream() { // its writer would fail if it were not read
			_, err := io.Copy(io.Discard, raw)
			return Damaged(f.Name, input.NoOffset, err)
		}
		return nil
	}
	stored := o.Path
	o.Path, o.Depth = codec.TrimSuffix(o.Path), 1
	if err := f.Condemned(o); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out, err := f.startCommand(ctx, raw)
	if err != nil {
		return Fatal(f.Name, input.NoOffset, fmt.Errorf("Input.Pre: %w", err))
	}
	defer out.close(stop)
	out.origin, out.task = o, t
	s := New(o, out)
	defer s.Close()
	s.StoredAs = stored
	return visit(s)
}

// ownsCommand decides the shard before the command runs, so that it runs only once.
func (f *File) ownsCommand(raw io.Reader) bool {
	if f.Set.Options.Shards <= 1 {
		return true
	}
	head := []byte(f.Name)
	if f.Handle != nil {
		head, _ = Fill(io.NewSectionReader(f.Handle, 0, shardHead), make([]byte, 0, shardHead), shardHead) // the command meets an error too
	} else if raw != nil {
		head = nil
	}
	return f.Set.owns(f.Set.turn(head))
}

// output is what a command prints. Its end is clean only if the command's status is 0.
type output struct {
	*pump.Pump
	origin  Origin
	task    *schedule.Task // that reads it
	command *exec.Cmd
	pipe    *os.File
	stderr  lastLine
}

func (f *File) startCommand(ctx context.Context, raw io.Reader) (*output, error) {
	command, err := f.Set.commands.shell(ctx, f.Set.Options.Pre)
	if err != nil {
		return nil, err
	}
	out := &output{command: command}
	command.Env, command.Stdin, command.Stderr = append(os.Environ(), PathVariable+"="+f.Name), raw, &out.stderr
	command.WaitDelay = time.Second // a child of the command may hold its other pipes open
	if f.Handle != nil {            // so that it can seek
		_, _ = f.Handle.Seek(0, io.SeekStart) // files in /proc refuse
		command.Stdin = f.Handle
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	command.Stdout = w
	if err := command.Start(); err != nil {
		_ = r.Close()
		return nil, err
	}
	out.pipe, out.Pump = r, pump.New(ctx, r)
	return out, nil
}

func (o *output) Read(p []byte) (n int, err error) {
	o.task.Block(func() {
		if n, err = o.Pump.Read(p); err == io.EOF {
			_ = o.command.Wait()
		}
	})
	if err == io.EOF && !o.command.ProcessState.Success() {
		err = fmt.Errorf("the command of Input.Pre failed with %v%s", o.command.ProcessState, o.stderr)
		o.origin.File.Condemn(o.origin, err)
	}
	return n, err
}

func (o *output) close(stop context.CancelFunc) {
	_ = o.pipe.Close()
	if stop(); o.command.ProcessState == nil {
		_ = o.command.Wait() // it has been killed
	}
}

// lastLine keeps the end of what is written to it.
type lastLine []byte

func (l *lastLine) Write(p []byte) (int, error) {
	const most = 300
	*l = append(*l, p[max(len(p)-most, 0):]...)
	*l = (*l)[max(len(*l)-most, 0):]
	return len(p), nil
}

func (l lastLine) String() string {
	text := bytes.TrimSpace(l)
	if len(text) == 0 {
		return ""
	}
	return fmt.Sprintf(": %q", text[bytes.LastIndexByte(text, '\n')+1:])
}
