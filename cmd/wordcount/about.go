package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"example.com/wordcount/cmd/wordcount/internal/flags"
	"example.com/wordcount/cmd/wordcount/internal/manual"
)

// version is set by the linker in a release.
var version string

// about returns the text that a flag asks for in place of a run, if one does.
func about(o *flags.Options) string {
	switch {
	case o.Help:
		return manual.Help(o.Command)
	case o.Version:
		return fmt.Sprintf("wordcount %s (%s, %s/%s)\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	case o.Generate == "man":
		return manual.Man(buildVersion())
	case o.Generate == "bash":
		return manual.Bash()
	case o.Generate == "zsh":
		return manual.Zsh()
	case o.Generate == "fish":
		return manual.Fish()
	}
	return ""
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
