package expression

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/graphc/graphc/schema/jsonvalue"
)

func httpTemplate(t testing.TB, args map[string]any) *Template {
	t.Helper()
	template, err := NewHTTPTemplate(args)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestRender(t *testing.T) {
	for _, row := range rows(`
		{"a": "${{ state.xs }}", "${{ k }}": ["${{ state.no }}", 1, {"b": "c"}]} ==> {"${{ k }}":[null,1,{"b":"c"}],"a":[3,1,2]}
		"${{ state.n }} ${{ 1e6 }} ${{ state.half }} ${{ state.ok }} ${{ state.user.tags }}" ==> "7 1000000 0.5 true [\"a\",\"b\"]"
		" ${{ state.n }}" ==> " 7"
		"${{ \"${{\" }} x }} ${{ inputs.data }}" ==> "${{ x }} ${{ secrets.KEY }}"
		{"b": "${{ 1 / 0 }}", "a": "x${{ state.no }}"} ==> in 'state.no': it is nil, which cannot be part of longer text; give it a default with '??'
		["${{ 1 + }}"] ==> in '1 +': the expression ends too early`) {
		template, err := NewTemplate(fromJSON(t, row[0]))
		var value any
		if err == nil {
			value, err = template.Render(testScope(t))
		}
		got, _ := jsonvalue.Encode(value)
		if err != nil {
			got = []byte(plain(err.Error()))
		}
		if string(got) != row[1] {
			t.Errorf("%s\n got %s\nwant %s", row[0], got, row[1])
		}
	}
}

func TestURLValuesStayValues(t *testing.T) {
	scope := testScope(t)
	const address = "${{ inputs.api }}/x/${{ inputs.q }}?q=${{ inputs.q }}"
	value, err := httpTemplate(t, map[string]any{"url": address, "body": address}).Render(scope)
	if err != nil {
		t.Fatal(err)
	}
	args, want := value.(map[string]any), scope["inputs"].(map[string]any)["q"].(string)
	parsed, err := url.Parse(args["url"].(string))
	if err != nil || parsed.Path != "/v1/x/"+want || strings.Count(parsed.EscapedPath(), "/") != 3 || parsed.Query().Get("q") != want {
		t.Errorf("url = %s, %v", args["url"], err)
	}
	if !strings.HasSuffix(args["body"].(string), want) {
		t.Errorf("body = %s", args["body"])
	}
	for path, refused := range map[string]bool{
		`/${{ ".." }}/b`: true, `/${{ "." }}`: true, `/.${{ "." }}?q`: true, `/${{ "." }}${{ "." }}/`: true, `/%2E${{ "." }}`: true,
		`/${{ secrets.DOTS }}/b`: true, `/${{ ".." }}/${{ node.key }}`: true,
		`/${{ "../b" }}`: false, `/${{ "%2e%2e" }}`: false, `/${{ ".." }}.json`: false, `/../${{ 1 }}`: false, `?p=/${{ ".." }}`: false,
	} {
		prepared, err := httpTemplate(t, map[string]any{"url": "http://127.0.0.1/a" + path}).Prepare(scope)
		if err == nil {
			_, err = prepared.Finish(map[string]string{"DOTS": ".."}, "k")
		}
		if (err != nil) != refused {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func roundTrip(t *testing.T, prepared Prepared) (Prepared, string) {
	t.Helper()
	data, err := json.Marshal(prepared)
	var restored Prepared
	if err == nil {
		err = json.Unmarshal(data, &restored)
	}
	if err != nil || !restored.Equal(prepared) {
		t.Fatalf("%s changed on a round trip: %v", data, err)
	}
	return restored, string(data)
}

func TestPrepareAndFinish(t *testing.T) {
	template := httpTemplate(t, fromJSON(t, `{
		"url": "${{ inputs.api }}/${{ state.name }}?key=${{ secrets.KEY }}",
		"json": [{"data": "${{ inputs.data }}", "id": "${{ [node.key, state.big] }}"}, "${{ inputs.data }} ${{ result.text + secrets.KEY }}"]}`).(map[string]any))
	scope := testScope(t)
	prepared, err := template.Prepare(scope)
	if err != nil || !prepared.Held() {
		t.Fatal(prepared, err)
	}
	restored, stored := roundTrip(t, prepared)
	if strings.Contains(stored, "Ada") {
		t.Errorf("it carries state that it does not read: %s", stored)
	}
	if shown := prepared.Value.(map[string]any)["url"]; shown != "http://127.0.0.1:1/v1/Zo%C3%AB?key=${{ secrets.KEY }}" {
		t.Errorf("shown as %s", shown)
	}
	got, err := restored.Finish(map[string]string{"KEY": "s&t"}, "k1")
	want := fromJSON(t, `{"url": "http://127.0.0.1:1/v1/Zo%C3%AB?key=s%26t",
		"json": [{"data": "${{ secrets.KEY }}", "id": ["k1", 9007199254740993]}, "${{ secrets.KEY }} his&t"]}`)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if !restored.Equal(prepared) {
		t.Error("Finish changed its receiver")
	}
	scope["result"] = map[string]any{"text": "other"}
	if other, _ := template.Prepare(scope); other.Equal(prepared) {
		t.Error("a value that only a held-back expression reads makes no difference")
	}
	restored.Value = []any{}
	if _, err := restored.Finish(nil, ""); err == nil {
		t.Error("a damaged value was finished")
	}
}

func TestFinishNeverShowsASecret(t *testing.T) {
	for _, text := range []string{
		"int(S + `x`)", "float(upper(S) + `x`)", "date(S)", "duration(S)", "timezone(S)", "fromJSON(S + `x`)", "fromBase64(S)",
		"`a` matches S + `(`", "[1][int(S)]", "repeat(`a`, -int(S))", "sort([1], S)", "S + 1", "(1)[S]", "(1..int(S) % 100000)[-999999]",
	} {
		template, _ := NewTemplate("${{ let S = secrets.K; " + text + " }}")
		prepared, err := template.Prepare(mapScope{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err = prepared.Finish(map[string]string{"K": "73519"}, ""); err == nil || strings.Contains(err.Error(), "73519") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for line := range strings.Lines(strings.TrimSpace(sharedWithExpr)) {
		f.Add("${{" + line + "}}")
	}
	f.Add(`${{ inputs.api }}/é/${{ {a: "}}"}.a }}?k=${{ secrets.KEY + state.name }}&${{ node.key }}`)
	env, scope := testEnv(f), testScope(f)
	scope["secrets"], scope["node"] = map[string]any{"KEY": "s"}, map[string]any{"key": "k"}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		within := func(text string, start, end int) {
			if start < 0 || start > end || end > len(text) || !utf8.ValidString(text[start:end]) {
				t.Fatalf("%d:%d is no stretch of %q", start, end, text)
			}
		}
		parts, splitErr := Split(text)
		if splitErr != nil {
			within(text, splitErr.Start, splitErr.End)
			return
		}
		for _, part := range parts {
			source := text[part.Start:part.End]
			wantPathAgrees(t, source, scope)
			e, err := Parse(source) // literal text too: it is as good an input
			if err != nil {
				within(source, err.Start, err.End)
				continue
			}
			for _, read := range e.Reads() {
				within(source, read.Start, read.End)
			}
			result, problems := e.Check(env)
			for _, problem := range problems {
				within(source, problem.Start, problem.End)
			}
			_, _, _ = result.String(), e.Canonical(), e.ProvesSet(true)
			e.Constant()
		}
		template, err := NewHTTPTemplate(map[string]any{"url": text})
		if err != nil {
			return
		}
		rendered, renderErr := template.Render(scope)
		if renderErr == nil {
			wantJSON(t, text, rendered)
		} else if message := renderErr.Error(); len(message) > 2000 || strings.Contains(message, "\n") {
			t.Fatalf("the error is not one short line: %q", message)
		}
		prepared, err := template.Prepare(scope)
		if err != nil || renderErr != nil {
			return
		}
		restored, _ := roundTrip(t, prepared)
		if finished, err := restored.Finish(map[string]string{"KEY": "s"}, "k"); err != nil || !jsonvalue.Equal(finished, rendered) {
			t.Fatalf("rendered as %v, but finished as %v, %v", rendered, finished, err)
		}
	})
}

func BenchmarkEvaluate(b *testing.B) {
	scope := testScope(b)
	condition := mustParse(b, `state.n < 26 && state.status == "open"`)
	b.Run("condition", func(b *testing.B) {
		for b.Loop() {
			if holds, err := condition.Test(scope); !holds {
				b.Fatal(err)
			}
		}
	})
	for _, row := range rows(`
		path ==> ${{ result.text }}
		sum ==> ${{ state.n + 1 }}
		text ==> ${{ inputs.api }}/items/${{ state.n }}`) {
		template, _ := NewTemplate(row[1])
		b.Run(row[0], func(b *testing.B) {
			for b.Loop() {
				if _, err := template.Render(scope); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
