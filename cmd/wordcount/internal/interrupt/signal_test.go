//go:build unix

package interrupt

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// The test runs itself as a process whose clean-up never ends.
func TestSecondSignalEndsAtOnce(t *testing.T) {
	const asChild = "INTERRUPT_TEST_CHILD"
	if os.Getenv(asChild) != "" {
		ctx := Watch()
		fmt.Println("watching")
		<-ctx.Done()
		fmt.Println(context.Cause(ctx))
		time.Sleep(time.Minute)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1")
	stdout, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	signalAfter := func(line string, pause time.Duration, sig syscall.Signal) {
		if !lines.Scan() || lines.Text() != line {
			t.Fatalf("read %q, want %q", lines.Text(), line)
		}
		time.Sleep(pause)
		if err := child.Process.Signal(sig); err != nil {
			t.Fatal(err)
		}
	}
	signalAfter("watching", 0, syscall.SIGINT)
	signalAfter("interrupted", 2*repeatWindow, syscall.SIGTERM)
	if err := child.Wait(); child.ProcessState.ExitCode() != 143 {
		t.Errorf("ended with %v, want status 143", err)
	}
}

// The test runs itself many times, as a process that settles as soon as it has been signalled.
func TestSettleSeesASignalJustSent(t *testing.T) {
	const asChild = "INTERRUPT_TEST_SETTLE"
	if os.Getenv(asChild) != "" {
		ctx := Watch()
		if err := cmp.Or(Settle(ctx), syscall.Kill(os.Getpid(), syscall.SIGTERM)); err != nil {
			t.Fatal(err)
		}
		if err := Settle(context.WithoutCancel(ctx)); err != Signal(syscall.SIGTERM) || ctx.Err() == nil {
			t.Fatalf("Settle gave %v", err)
		}
		return
	}
	for range 50 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), asChild+"=1", "GORACE=atexit_sleep_ms=0")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
}
