package crdcheck

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// inOnePass decodes nested schemas from the stream. Their own methods would read each level's text again.
var inOnePass = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(func(dec *jsontext.Decoder, items *apiextensionsv1.JSONSchemaPropsOrArray) error {
		if dec.PeekKind() == '[' {
			return json.UnmarshalDecode(dec, &items.JSONSchemas)
		}
		return json.UnmarshalDecode(dec, &items.Schema)
	}),
	json.UnmarshalFromFunc(func(dec *jsontext.Decoder, additional *apiextensionsv1.JSONSchemaPropsOrBool) error {
		if dec.PeekKind() != '{' {
			return json.UnmarshalDecode(dec, &additional.Allows)
		}
		additional.Allows = true
		return json.UnmarshalDecode(dec, &additional.Schema)
	}),
))

// Decode reads the JSON of a CRD of the given API version. It converts v1beta1 as a server of its time did.
func Decode(apiVersion string, data []byte) (*apiextensionsv1.CustomResourceDefinition, error) {
	result := &crd{}
	if apiVersion != "v1beta1" {
		return result, json.Unmarshal(data, result, lenient, inOnePass)
	}
	var beta v1beta1.CustomResourceDefinition
	var internal apiextensions.CustomResourceDefinition
	if err := json.Unmarshal(data, &beta, lenient); err != nil {
		return nil, err
	}
	v1beta1.SetDefaults_CustomResourceDefinition(&beta)
	err := v1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&beta, &internal, nil)
	if err != nil {
		return nil, err
	}
	return result, apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(&internal, result, nil)
}

// DecodeExact reads the JSON of a v1 CRD, and fails for an unknown field too.
func DecodeExact(data []byte) (*apiextensionsv1.CustomResourceDefinition, error) {
	result := &crd{}
	return result, json.Unmarshal(data, result, lenient, inOnePass, json.RejectUnknownMembers(true))
}
