package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
)

// settings are the variables that the libraries do not read, or whose mistakes
// they pass over: they would send spans without a header or a certificate. An
// error never quotes the endpoint or a header, which may hold a password.
type settings struct {
	endpoint   *url.URL
	headers    map[string]string
	timeout    time.Duration
	encoding   otlptracehttp.Encoding
	tls        *tls.Config
	propagator propagation.TextMapPropagator
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// otlp reads a variable of the exporter. The one for traces alone comes first.
func otlp(name string) string {
	return cmp.Or(variable("OTEL_EXPORTER_OTLP_TRACES_"+name), variable("OTEL_EXPORTER_OTLP_"+name))
}

func names(list string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
}

// readSettings gives nil when tracing is off.
func readSettings() (*settings, error) {
	switch exporters := names(variable("OTEL_TRACES_EXPORTER")); {
	case strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true"), slices.Contains(exporters, "none"), len(exporters) == 0 && otlp("ENDPOINT") == "":
		return nil, nil
	case len(exporters) > 0 && !slices.Contains(exporters, "otlp"):
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and only otlp is offered", strings.Join(exporters, ","))
	}
	protocol := strings.ToLower(otlp("PROTOCOL"))
	if protocol != "" && protocol != "http/protobuf" && protocol != "http/json" {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL: %q is not offered; use http/protobuf, and the collector's HTTP port (as a rule 4318)", protocol)
	}
	s := &settings{timeout: 10 * time.Second, propagator: readPropagator()}
	if protocol == "http/json" {
		s.encoding = otlptracehttp.EncodingJSON
	}
	if given := otlp("TIMEOUT"); given != "" {
		if ms, err := strconv.ParseUint(given, 10, 31); err == nil {
			s.timeout = time.Duration(ms) * time.Millisecond
		} else {
			logError(fmt.Errorf("OTEL_EXPORTER_OTLP_TIMEOUT: %q is no number of milliseconds, so %s is used", given, s.timeout))
		}
	}
	if err := errors.Join(s.readEndpoint(), s.readHeaders(), s.readCertificates()); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *settings) readEndpoint() (err error) {
	s.endpoint, err = url.Parse(cmp.Or(otlp("ENDPOINT"), "http://localhost:4318"))
	if err != nil || s.endpoint.Host == "" || (s.endpoint.Scheme != "http" && s.endpoint.Scheme != "https") {
		return errors.New("OTEL_EXPORTER_OTLP_ENDPOINT is no http:// or https:// URL")
	}
	if variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		s.endpoint.Path = strings.TrimSuffix(s.endpoint.Path, "/") + "/v1/traces"
	}
	return nil
}

func (s *settings) readHeaders() error {
	s.headers = map[string]string{}
	for entry := range strings.SplitSeq(otlp("HEADERS"), ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, escaped, found := strings.Cut(entry, "=")
		name = strings.TrimSpace(name)
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !found || err != nil || name == "" || strings.ContainsAny(name, " :") {
			return errors.New("OTEL_EXPORTER_OTLP_HEADERS is no list of name=value, with commas between them and % written as %25")
		}
		s.headers[name] = value
	}
	return nil
}

func (s *settings) readCertificates() error {
	s.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	if path := otlp("CERTIFICATE"); path != "" {
		s.tls.RootCAs = x509.NewCertPool()
		if pem, _ := os.ReadFile(path); !s.tls.RootCAs.AppendCertsFromPEM(pem) {
			return errors.New("OTEL_EXPORTER_OTLP_CERTIFICATE names no readable file of PEM certificates")
		}
	}
	if certificate, key := otlp("CLIENT_CERTIFICATE"), otlp("CLIENT_KEY"); certificate+key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return errors.New("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY name no readable PEM files of a certificate and its key")
		}
		s.tls.Certificates = []tls.Certificate{pair}
	}
	return nil
}

func readPropagator() propagation.TextMapPropagator {
	var chosen []propagation.TextMapPropagator
	for _, name := range names(cmp.Or(variable("OTEL_PROPAGATORS"), "tracecontext,baggage")) {
		switch name {
		case "tracecontext":
			chosen = append(chosen, propagation.TraceContext{})
		case "baggage":
			chosen = append(chosen, propagation.Baggage{})
		case "none":
		default:
			logError(fmt.Errorf("OTEL_PROPAGATORS: %q is not offered, only tracecontext, baggage and none", name))
		}
	}
	return propagation.NewCompositeTextMapPropagator(chosen...)
}
