//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// flipABit damages the middle of the largest file under dir.
func (s *sandbox) flipABit(dir string) {
	var largest string
	var size int64
	s.check(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > size {
			largest, size = path, info.Size()
		}
		return nil
	}))
	file, err := os.OpenFile(largest, os.O_RDWR, 0)
	s.check(err)
	defer file.Close()
	b := make([]byte, 1)
	_, err = file.ReadAt(b, size/2)
	s.check(err)
	_, err = file.WriteAt([]byte{b[0] ^ 4}, size/2)
	s.check(err)
}

func TestDamagedSpill(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	p := s.wordcount("-S", "64M", "-o", "out")
	stdin := p.feed(large().text)
	s.flipABit(s.tmp)
	stdin.Close()
	p.fails(1, "damaged|corrupt")
	s.wantOnly("")
}

func TestFewDescriptors(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for i := range 300 {
		s.write(fmt.Sprintf("tree/%d/%d", i%30, i), "leaf")
	}
	s.command("sh", "-c", "ulimit -n 64; exec wordcount -j 64 tree").prints("leaf\t300\n")
	s.command("sh", "-c", `ulimit -n 32; exec wordcount -S 64M "$0"`, large().path).prints(large().byKey)
}

func TestRationedAddressSpace(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux enforces ulimit -v")
	}
	t.Parallel()
	s := newSandbox(t)
	s.command("sh", "-c", `ulimit -v 2500000; exec wordcount -j 2 -S 100G "$0"`, large().path).prints(large().byKey)
	s.command("sh", "-c", "ulimit -v 2500000; exec wordcount -j 2 /dev/zero").fails(1, "max-length")
}

func TestRedirectedOutputIsNoInput(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells where standard output leads")
	}
	s := newSandbox(t)
	s.write("tree/text", "a")
	s.write("tree/out", "old\n")
	s.write("tree/log", "older\n")
	s.command("sh", "-c", "wordcount tree >> tree/out 2>> tree/log && cat tree/out").prints("old\na\t1\n")
}

func TestFileShrinks(t *testing.T) {
	for _, mode := range []string{"--no-mmap=false", "--no-mmap"} {
		s := newSandbox(t)
		s.write("shrinking", large().text)
		s.check(os.Truncate(s.path("shrinking"), 1<<40)) // a hole that takes too long to read
		p := s.wordcount(mode, "-S", "100M", "--max-length", "9", "-o", "out", "shrinking").start()
		s.waitForSpill()
		s.check(os.Truncate(s.path("shrinking"), 100))
		p.fails(1, "shrinking")
		s.wantOnly("shrinking")
	}
}

func TestListedFileVanishes(t *testing.T) {
	s := newSandbox(t)
	s.write("stays", "a")
	s.wordcount("--files-from", "-").from(strings.NewReader("stays\ngone\n")).fails(1, "gone.*no such file")
	p := s.wordcount("--skip-bad", "--files-from", "-").from(strings.NewReader("stays\ngone\n"))
	p.prints("a\t1\n")
	if !strings.Contains(p.stderr.String(), "gone") {
		t.Errorf("said %q", &p.stderr)
	}
}

// asNobody takes from p the right of root to read and write anything.
func (p *process) asNobody() *process {
	if os.Geteuid() != 0 {
		return p
	}
	const nobody = 65534
	for _, dir := range []string{sharedDir, filepath.Dir(p.box.dir)} {
		p.box.check(os.Chmod(dir, 0o755))
	}
	p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if err := p.Start(); err != nil {
		p.box.Skipf("cannot run as another user: %v", err)
	}
	return p
}

func TestUnreadableFiles(t *testing.T) {
	s := newSandbox(t)
	s.write("tree/open", "a")
	s.write("tree/secret", "b")
	s.check(os.Chmod(s.path("tree/secret"), 0))
	s.wordcount("tree").asNobody().fails(1, "secret.*permission denied.*--skip-bad")
	s.check(os.Mkdir(s.path("tree/locked"), 0))
	p := s.wordcount("--skip-bad", "--stats=json", "tree").asNobody()
	p.prints("a\t1\n")
	if said := p.stderr.String(); p.stats().Skipped != 2 || !strings.Contains(said, "secret") || !strings.Contains(said, "locked") {
		t.Errorf("said %q", said)
	}
}

func TestReadOnlyStore(t *testing.T) {
	s := newSandbox(t)
	s.wordcount("--store", "counts").from(strings.NewReader("a")).succeeds()
	s.command("chmod", "-R", "a+rX,a-w", "counts").succeeds()
	defer s.command("chmod", "-R", "u+w", "counts").succeeds()
	s.wordcount("show", "counts").asNobody().prints("a\t1\n")
}

// onSmallDisk runs a shell script for which the directory "disk" is a file
// system of 256 KiB. The mount is private to the script and ends with it.
func (s *sandbox) onSmallDisk(script string) *process {
	s.check(os.MkdirAll(s.path("disk"), 0o755))
	const mount = "mount -t tmpfs -o size=256k tmpfs disk"
	if probe := s.command("unshare", "-Urm", "sh", "-c", mount); probe.Run() != nil {
		s.Skipf("cannot mount a small file system: %s", &probe.stderr)
	}
	return s.command("unshare", "-Urm", "sh", "-c", mount+" || exit; "+script, large().path)
}

func TestFullDisk(t *testing.T) {
	for name, args := range map[string]string{
		"spill":  `-S 64M -T disk -o out "$0"`,
		"output": `-o disk/out "$0"`,
		"hadoop": `hadoop "$0" disk/out`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			p := s.onSmallDisk("wordcount " + args + "; status=$?; ls -A disk; exit $status")
			p.fails(1, "disk.*no space left")
			if p.stdout.Len() > 0 {
				t.Errorf("left on the disk: %s", &p.stdout)
			}
			s.wantOnly("disk")
		})
	}
}

func TestStoreGoesOnAfterAFullDisk(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.onSmallDisk(`wordcount -S 64M --store disk/counts "$0"; status=$?; cp -R disk/counts .; exit $status`).fails(1, "no space left")
	s.wordcount("--store", "counts", large().path).prints(large().byKey)
}
