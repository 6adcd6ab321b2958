package schema

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

var validator = sync.OnceValue(func() *jsonschema.Schema {
	c := jsonschema.NewCompiler()
	must(0, c.AddResource("spec.schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(JSONSchema())))))
	return c.MustCompile("spec.schema.json")
})

// validate reads YAML as an editor does, with none of the loader's code.
func validate(src []byte) error {
	var doc any
	if err := yaml.Unmarshal(src, &doc); err != nil {
		return err
	}
	return validator().Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(doc))))))
}

var offline = Options{LookupEnv: environment(), Offline: true}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	golden(t, "../spec.schema.json", string(JSONSchema()))
	golden(t, "../docs/reference.md", string(reference()))
}

func TestGoodSpecsPassBoth(t *testing.T) {
	for _, root := range []string{"testdata/ok", "../specs"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) != ".yaml" {
				return err
			}
			if _, diags := Load(path, offline); len(diags.List) > 0 {
				t.Error(report(diags))
			}
			if err := validate(must(os.ReadFile(path))); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			return nil
		})
		if err != nil && !os.IsNotExist(err) {
			t.Error(err)
		}
	}
}

func TestSchemaRefusesStructuralMistakes(t *testing.T) {
	for _, kind := range []string{"key", "required", "one", "needs", "value"} {
		for _, path := range must(filepath.Glob("testdata/err/" + kind + "-*.yaml")) {
			if validate(must(os.ReadFile(path))) == nil {
				t.Errorf("the schema accepts %s", path)
			}
		}
	}
}

func TestSchemaAcceptsAPartOfASpec(t *testing.T) {
	const part = "tasks: {batch: {reset: false}}\nparsers: {book: {items: {book: {key: isbn}}}}\n"
	if err := validate([]byte("extends: base.yaml\n" + part)); err != nil {
		t.Error(err)
	}
	for _, src := range []string{someStart + part, "extends: base.yaml\nrules: [{then: skip}]", "extends: base.yaml\ntasks: {tabel: t}"} {
		if validate([]byte(src)) == nil {
			t.Errorf("the schema accepts:\n%s", src)
		}
	}
}

// smallest is the least that an object needs beside the key, with its example.
func smallest(o *object, k *key) map[string]any {
	m := map[string]any{k.name: yamlValue(k.example)}
	if len(k.needs) > 0 {
		m[k.needs[0]] = yamlValue(o.key(k.needs[0]).example)
	}
	for _, set := range o.choices {
		given := false
		for _, member := range set {
			given = given || m[member.name] != nil
		}
		if set[0].required && !given {
			m[set[0].name] = yamlValue(set[0].example)
		}
	}
	return m
}

// specAround puts a value of the object where a whole spec has one.
func specAround(o *object, value any) []byte {
	for _, holder := range objects() {
		for _, k := range holder.keys {
			if inner, steps := unwrap(k.field.Type); inner == o.typ {
				if steps == ".<name>" {
					value = map[string]any{"some": value}
				}
				m := smallest(holder, k)
				m[k.name] = value
				return specAround(holder, m)
			}
		}
	}
	return must(yaml.Marshal(value))
}

func TestEveryKeyIsDescribedAndItsExampleLoads(t *testing.T) {
	dir := writeFiles(t, map[string]string{"base.yaml": "{}"})
	for _, o := range objects() {
		for _, k := range o.keys {
			if !strings.HasSuffix(k.description(), ".") || k.example == "" {
				t.Errorf("%s.%s needs a comment and an example", o.typ.Name(), k.name)
			}
			equal(t, "example in block style", yamlValue(k.exampleBlock()), any(map[string]any{k.name: yamlValue(k.example)}))
			for _, text := range []string{k.example, k.def} {
				if text == "" {
					continue
				}
				m := smallest(o, k)
				m[k.name] = yamlValue(text)
				src := specAround(o, m)
				if _, diags := Parse(filepath.Join(dir, "a.yaml"), src, offline); len(diags.List) > 0 {
					t.Error(report(diags))
				}
				if err := validate(src); err != nil {
					t.Errorf("%v\n%s", err, src)
				}
			}
		}
	}
}

// Keys are added, dropped and given values of the wrong shape at random.
func TestSchemaAndLoaderAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	odd := []any{nil, "", "word", "0s", "5m", "3/s", "1KB", "run", 0, -1, 7, 1.5, 200000, []any{}, []any{"a", "b"}, []any{[]any{"a", "b"}}, []any{nil}, map[string]any{}, map[string]any{"a": "b"}}
	for range 3000 {
		o := objects()[random.IntN(len(objects()))]
		pick := func() *key { return o.keys[random.IntN(len(o.keys))] }
		m, k := smallest(o, pick()), pick()
		switch random.IntN(4) {
		case 0:
			delete(m, k.name)
		case 1:
			m[k.name] = yamlValue(k.example)
		default:
			m[k.name] = odd[random.IntN(len(odd))]
		}
		if o.typ == reflect.TypeFor[Spec]() {
			delete(m, "extends")
		}
		src := specAround(o, m)
		_, diags := Parse("a.yaml", src, offline)
		err := validate(src)
		if text := report(diags); err == nil && (strings.Contains(text, "cron expression") || strings.Contains(text, "time zone")) {
			continue // a JSON Schema knows neither
		}
		if diags.Failed() != (err != nil) {
			t.Fatalf("the loader says:\n%s\nthe schema says: %v\nof:\n%s", report(diags), err, src)
		}
	}
}
