package model

// Kind returns DefString.
func (*String) Kind() Kind { return DefString }

// Kind returns DefNode.
func (*Node) Kind() Kind { return DefNode }

// Kind returns DefProcess.
func (*Process) Kind() Kind { return DefProcess }

// Kind returns DefLocation.
func (*Location) Kind() Kind { return DefLocation }

// Kind returns DefSourceLine.
func (*SourceLine) Kind() Kind { return DefSourceLine }

// Kind returns DefRegion.
func (*Region) Kind() Kind { return DefRegion }

// Kind returns DefContext.
func (*Context) Kind() Kind { return DefContext }

// Kind returns DefSampler.
func (*Sampler) Kind() Kind { return DefSampler }

// Kind returns DefCounter.
func (*Counter) Kind() Kind { return DefCounter }

// Kind returns DefMetric.
func (*Metric) Kind() Kind { return DefMetric }

// Kind returns DefGroup.
func (*Group) Kind() Kind { return DefGroup }

// Kind returns DefComm.
func (*Comm) Kind() Kind { return DefComm }

// Kind returns DefOperation.
func (*Operation) Kind() Kind { return DefOperation }

// Kind returns DefWindow.
func (*Window) Kind() Kind { return DefWindow }

// Kind returns DefAttribute.
func (*Attribute) Kind() Kind { return DefAttribute }

// Kind returns DefParameter.
func (*Parameter) Kind() Kind { return DefParameter }

// Kind returns DefIoParadigm.
func (*IoParadigm) Kind() Kind { return DefIoParadigm }

// Kind returns DefFile.
func (*File) Kind() Kind { return DefFile }

// Kind returns DefHandle.
func (*Handle) Kind() Kind { return DefHandle }

// Kind returns DefProperty.
func (*Property) Kind() Kind { return DefProperty }

// Kind returns DefMarkerClass.
func (*MarkerClass) Kind() Kind { return DefMarkerClass }

// Kind returns DefMarker.
func (*Marker) Kind() Kind { return DefMarker }

// Kind returns DefRemark.
func (*Remark) Kind() Kind { return DefRemark }

// Kind returns DefRecordType.
func (*RecordType) Kind() Kind { return DefRecordType }

// Kind returns DefNative.
func (*Native) Kind() Kind { return DefNative }
