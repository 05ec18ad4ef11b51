package flags

import "testing"

func TestReword(t *testing.T) {
	got := Reword(`"a \" Job.Memory": Input.SkipBad, not Input.Nothing; raise Job.Memory`)
	if want := `"a \" Job.Memory": --skip-bad, not Input.Nothing; raise --memory`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
