package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphc/graphc/cmd/internal/cli"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/scenario"
)

// addRecordFlags gives `test` its --record, which writes a scenario in place of running any.
func addRecordFlags(cmd *cobra.Command) {
	id := cmd.Flags().String("record", "", "write the run with this `id` as a scenario, to PATH or else beside its graph")
	graph := cmd.Flags().String("graph", "", "with --record: the run's graph `file` (default: found in the run's folder)")
	_ = cmd.RegisterFlagCompletionFunc("record", completeRuns) // the flag exists
	where, test := addStoreFlag(cmd), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		switch given := cmd.Flags().Changed; {
		case !given("record") && given("graph"):
			return errors.New("--graph goes with --record; to run scenarios, name their files")
		case !given("record"):
			return test(cmd, paths)
		case len(paths) > 1 || slices.ContainsFunc([]string{"cover", "cover-min", "faults", "junit"}, given):
			return errors.New("--record writes one file, and runs no tests: give at most one PATH, and none of --cover, --cover-min, --faults and --junit")
		}
		return where.with(cmd, existingStore, func(engine *runtime.Engine) error {
			return record(cmd, engine, *id, *graph, strings.Join(paths, ""))
		})
	}
}

func record(cmd *cobra.Command, engine *runtime.Engine, id, graph, path string) (err error) {
	run := scenario.StoredRun{ID: id, Secret: os.Getenv}
	if run.Plan, err = engine.Plan(cmd.Context(), id); err != nil {
		return err
	}
	if run.Events, err = engine.History(cmd.Context(), id, 0); err != nil {
		return err
	}
	if graph == "" {
		if graph, err = findGraphOf(cmd, run.Plan); err != nil {
			return err
		}
	}
	if path == "" {
		path = filepath.Dir(graph)
	}
	if cli.IsFolder(path) {
		stem, _, _ := strings.Cut(filepath.Base(graph), ".")
		path = filepath.Join(path, stem+"-"+strings.ReplaceAll(id, ":", "_")+".test.yaml") // Windows allows no colon
	}
	data, err := scenario.Record(cli.Project(cmd), run, graph, path)
	if err == nil {
		err = writeNew(path, data)
	}
	if err != nil {
		return err
	}
	return cli.Print(cmd, []byte(terminal.Clean(path)+"\n"))
}

// findGraphOf looks in a plan's folder for the file that compiles to it, or else for the one graph of its name.
func findGraphOf(cmd *cobra.Command, p *plan.Plan) (string, error) {
	folder := p.Dir
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, folder); err == nil && filepath.IsLocal(relative) {
			folder = relative
		}
	}
	entries, _ := os.ReadDir(folder) // a folder that is gone has no graph
	var namesakes []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			continue
		}
		result, err := cli.Project(cmd).CompileFile(path)
		if err != nil {
			continue
		}
		switch found, err := result.Plan(); {
		case err != nil || found.Main().Name != p.Main().Name:
		case found.Hash() == p.Hash():
			return path, nil
		default:
			namesakes = append(namesakes, path)
		}
	}
	if len(namesakes) != 1 {
		return "", fmt.Errorf("%s has %s named `%s` without errors: give the run's graph with --graph", folder, terminal.Count(len(namesakes), "graph"), p.Main().Name)
	}
	return namesakes[0], nil
}

func writeNew(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is: name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // half a file would only be in the way
	}
	return err
}
