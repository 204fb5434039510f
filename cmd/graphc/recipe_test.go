package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// recipe is the workflow for GitHub Actions in the manual.
func recipe(t *testing.T) string { return blocks(manual(t)["../../docs/ci.md"], "yaml")[0] }

func TestActionlintAcceptsTheRecipe(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("GRAPHC_REQUIRE_TOOLS") != "1" {
		t.Skip("actionlint is not installed")
	}
	lint := exec.Command("actionlint", "-")
	lint.Stdin = strings.NewReader(recipe(t))
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheRecipesCommandsAndFlagsExist(t *testing.T) {
	lines := regexp.MustCompile(`(?m) graphc ([^>\n]*)`).FindAllStringSubmatch(recipe(t), -1)
	if len(lines) == 0 {
		t.Fatal("the recipe does not call graphc")
	}
	for _, line := range lines {
		cmd, args, err := rootCommand().Find(strings.Fields(line[1]))
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err != nil {
			t.Errorf("%s: %v", line[0], err)
		}
	}
}
