package config

import (
	"reflect"
	"strings"
	"time"
)

// Schema is the part of JSON Schema that the file needs.
type Schema struct {
	Dialect    string             `json:"$schema,omitempty"`
	Title      string             `json:"title,omitempty"`
	Type       string             `json:"type,omitempty"`
	Enum       []string           `json:"enum,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	Minimum    *float64           `json:"minimum,omitempty"`
	Maximum    *float64           `json:"maximum,omitempty"`
	Items      *Schema            `json:"items,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	AnyOf      []*Schema          `json:"anyOf,omitempty"`
	// Others is false, or the *Schema of the members that Properties does not name.
	Others any `json:"additionalProperties,omitempty"`
	// Default is a string, a number or a boolean.
	Default any `json:"default,omitempty"`
}

// JSONSchema describes the file, from the same types and tags that Parse reads. Parse also checks how keys fit together.
func JSONSchema() *Schema {
	s := schemaOf(reflect.ValueOf(Default()).Elem(), "")
	s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", Path
	return s
}

// schemaOf takes an addressable value, which holds the default if there is one.
func schemaOf(value reflect.Value, tag reflect.StructTag) *Schema {
	switch self := value.Addr().Interface().(type) {
	case defaulter:
		self.setDefaults()
	case *EnvValue:
		properties := map[string]*Schema{"from": {Type: "string", Pattern: variableName.String()}}
		from := &Schema{Type: "object", Properties: properties, Required: []string{"from"}, Others: false}
		return &Schema{AnyOf: []*Schema{{Type: "string"}, from}}
	case *Size:
		return &Schema{Type: "string"}
	case *StubName:
		return &Schema{Type: "string", Pattern: stubName.String()}
	case *Day:
		return &Schema{Type: "string", Pattern: `^\d{4}-\d\d-\d\d$`}
	case *time.Duration:
		if tag.Get("unit") == "seconds" {
			return &Schema{Type: "number", Minimum: new(leastSeconds(tag)), Maximum: new(float64(maxSeconds)), Default: self.Seconds()}
		}
		return &Schema{Type: "string", Pattern: `^(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`, Default: self.String()}
	}
	element := func() *Schema { return schemaOf(reflect.New(value.Type().Elem()).Elem(), tag) }
	switch value.Kind() {
	case reflect.Pointer:
		return element()
	case reflect.Map:
		return &Schema{Type: "object", Others: element()}
	case reflect.Slice:
		list := &Schema{Type: "array", Items: element()}
		if value.Type().Elem().Kind() == reflect.Struct {
			return &Schema{AnyOf: []*Schema{list, list.Items}}
		}
		return list
	case reflect.Struct:
		s := &Schema{Type: "object", Properties: map[string]*Schema{}, Others: false}
		for key, field := range fieldsOf(value.Type()) {
			s.Properties[key] = schemaOf(value.FieldByIndex(field.Index), field.Tag)
		}
		return s
	default:
		return scalarSchema(value, tag)
	}
}

func scalarSchema(value reflect.Value, tag reflect.StructTag) *Schema {
	s := &Schema{Type: "string", Enum: strings.Fields(tag.Get("oneof"))}
	switch value.Interface().(type) {
	case bool:
		s.Type = "boolean"
	case int:
		s.Type = "integer"
	case float64:
		s.Type = "number"
	}
	if tag.Get("max") != "" {
		s.Minimum, s.Maximum = new(tagNumber(tag, "min")), new(tagNumber(tag, "max"))
	}
	if !value.IsZero() {
		s.Default = value.Interface()
	}
	return s
}
