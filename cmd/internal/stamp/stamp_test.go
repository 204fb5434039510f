package stamp

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"testing"
)

func TestAStampIsReadBackAndLeavesThePictureValid(t *testing.T) {
	var blank bytes.Buffer
	if err := png.Encode(&blank, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	lookalike := string(Stamp{Digest: Digest([]byte("other"))}.On(nil, "dot"))
	pictures := map[string]string{"png": blank.String(), "svg": "<svg>" + lookalike + "</svg>\n", "dot": "digraph {}\n", "mermaid": "flowchart LR\n"}
	for _, graph := range []string{"", "../graphs/pay.graph.yaml", "a---->\n]é +%.graph.yaml-"} {
		want := Stamp{Digest([]byte("source")), graph}
		for format, picture := range pictures {
			if got, found := Read(want.On([]byte(picture), format)); !found || got != want {
				t.Errorf("%s: got %+v, want %+v", format, got, want)
			}
		}
		if _, err := png.Decode(bytes.NewReader(want.On(blank.Bytes(), "png"))); err != nil {
			t.Errorf("%q: %v", graph, err)
		}
		var err error
		for tokens := xml.NewDecoder(bytes.NewReader(want.On([]byte(pictures["svg"]), "svg"))); err == nil; {
			_, err = tokens.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%q: %v", graph, err)
		}
	}
	if got, found := Read(blank.Bytes()); found {
		t.Errorf("found %+v in a picture with no stamp", got)
	}
}
