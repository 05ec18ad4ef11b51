package main

import (
	"bufio"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// terminal opens a pseudo-terminal. What is written to tty is read from screen.
func (s *sandbox) terminal() (screen *bufio.Reader, tty *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		s.Skipf("no pseudo-terminals: %v", err)
	}
	master := os.NewFile(uintptr(fd), "terminal")
	s.Cleanup(func() { master.Close() })
	s.check(master.SetDeadline(time.Now().Add(patience)))
	s.check(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	s.check(err)
	tty, err = os.OpenFile("/dev/pts/"+strconv.Itoa(n), os.O_RDWR|unix.O_NOCTTY, 0)
	s.check(err)
	s.Cleanup(func() { tty.Close() })
	return bufio.NewReader(master), tty
}

func TestProgressGivesWayToEscapedKeys(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	screen, tty := s.terminal()
	p := s.wordcount()
	p.Stdout, p.Stderr, p.Env = tty, tty, append(p.Env, "TERM=xterm")
	stdin := p.feed("bell\a")
	tty.Close()
	_, err := screen.ReadString(':') // of the clock
	s.check(err)
	stdin.Close()
	rest, _ := io.ReadAll(screen) // a terminal ends with EIO
	if !regexp.MustCompile(`\r +\rbell\\\w+\t1\r\n\z`).Match(rest) || p.status() != 0 {
		t.Errorf("the terminal got %q", rest)
	}
}

func TestParquetIsKeptOffATerminal(t *testing.T) {
	s := newSandbox(t)
	p := s.wordcount("--format", "parquet").from(strings.NewReader("a"))
	_, p.Stdout = s.terminal()
	p.fails(2, "terminal.*-o")
}

func TestANamedTerminalGetsEscapesToo(t *testing.T) {
	s := newSandbox(t)
	screen, tty := s.terminal()
	p := s.wordcount("-o", tty.Name())
	p.feed("\x1b[2J").Close()
	if line, err := screen.ReadString('\n'); line != `\x1b[2J`+"\t1\r\n" || p.status() != 0 {
		t.Errorf("the terminal got %q: %v", line, err)
	}
}
