package measure

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
)

func TestRunMeasuresTheChildAlone(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("builds a program, and runs GNU dd")
	}
	lab, err := NewLab(t.Context(), t.TempDir(), "unused")
	if err != nil {
		t.Fatal(err)
	}
	defer lab.Close()

	ballast := bytes.Repeat([]byte{1}, 128<<20)
	usage, err := lab.Run(t.Context(), Command{Args: []string{"dd", "if=/dev/zero", "of=/dev/null", "bs=32M", "count=1"}})
	runtime.KeepAlive(ballast)
	if err != nil || usage.Peak < 32<<20 || usage.Peak > 48<<20 {
		t.Errorf("a buffer of 32 MiB peaks at %s, %v", MiB(usage.Peak), err)
	}

	_, err = lab.Run(t.Context(), Command{Args: []string{"sh", "-c", "echo $CAUSE >&2; exit 3"}, Env: []string{"CAUSE=no luck"}})
	if err == nil || !strings.Contains(err.Error(), "no luck exit status 3") {
		t.Errorf("a failed command gives %v", err)
	}
}
