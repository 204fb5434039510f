package language

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the published schema")

func TestThePublishedSchemaIsTheTable(t *testing.T) {
	const file = "../../../schema/graph.schema.json"
	if *update {
		if err := os.WriteFile(file, Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	published, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(published, Schema()) {
		t.Error("the table has changed: run this test with -update")
	}
}

func TestEveryKeyIsExplainedAndEveryReferenceHolds(t *testing.T) {
	var manual strings.Builder
	for _, page := range []string{"language.md", "actions.md", "agents.md", "services.md", "sharing.md", "endpoints.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(text)
	}
	var visit func(s *Shape)
	visit = func(s *Shape) {
		if s == nil {
			return
		}
		var named []string
		for _, key := range s.Keys {
			if key.Doc == "" || !strings.Contains(manual.String(), key.Name) {
				t.Errorf("%s of %s needs a Doc, and a place in the manual", key.Name, s.Name)
			}
			named = append(named, key.Needs, key.With)
			visit(key.Shape)
		}
		for _, choice := range s.Choices {
			named = append(named, choice.Keys...)
		}
		for _, synonym := range s.Synonyms {
			if s.Kind == Mapping {
				named = append(named, synonym.Key)
			}
		}
		for _, name := range named {
			if name != "" && !s.Has(name) {
				t.Errorf("%s speaks of %s, which is not one of its keys", s.Name, name)
			}
		}
		visit(s.Each)
	}
	for _, root := range []*Shape{Graph, Route, Choose, StateOnly, CustomReducer, AttachmentFields} {
		visit(root)
	}
	for _, action := range Actions {
		for _, refusal := range action.Refuses {
			for _, key := range refusal.Keys {
				if !Node.Has(key) && !Tool.Has(key) {
					t.Errorf("%s refuses %s, which is no key", action.Name, key)
				}
			}
		}
	}
}
