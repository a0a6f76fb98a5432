package crdcheck

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/util/json"
)

// Decode reads the JSON of a CRD of the given API version. It converts v1beta1 as a server of its time did.
func Decode(apiVersion string, data []byte) (*apiextensionsv1.CustomResourceDefinition, error) {
	result := &crd{}
	if apiVersion != "v1beta1" {
		return result, json.Unmarshal(data, result)
	}
	var beta v1beta1.CustomResourceDefinition
	var internal apiextensions.CustomResourceDefinition
	if err := json.Unmarshal(data, &beta); err != nil {
		return nil, err
	}
	v1beta1.SetDefaults_CustomResourceDefinition(&beta)
	err := v1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&beta, &internal, nil)
	if err != nil {
		return nil, err
	}
	return result, apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(&internal, result, nil)
}
