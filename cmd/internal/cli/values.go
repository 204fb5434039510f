package cli

import "github.com/spf13/cobra"

// ReadValues reads a file of values by name, which is written as a file of inputs is.
func ReadValues(cmd *cobra.Command, path string) (map[string]any, error) {
	return readInputs(cmd, path)
}
