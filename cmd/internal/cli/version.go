package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/compiler/plan"
)

// released is set by the linker, in an archive's binaries.
var released string

// Version is that of the release, or else the one that Go recorded in the binary.
func Version() string {
	if released != "" {
		return released
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// AddVersion gives a binary its `version` command and its --version flag.
func AddVersion(root *cobra.Command) {
	root.Version = Version()
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version of graphc and of its plan format",
		Example: "  " + root.Name() + " version",
		Args:    Args(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return Print(cmd, fmt.Appendf(nil, "%s %s (plan format %d)\n", root.Name(), root.Version, plan.Format))
		},
	})
}
