// Package s3 uploads files to S3, or to a server that speaks its protocol.
//
// It is set up by the environment variables and the credentials file of the AWS tools.
// It never asks an instance's metadata service for credentials.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const scheme = "s3://"

// IsURL reports whether a path begins as an object's URL does.
func IsURL(path string) bool {
	return len(path) >= len(scheme) && strings.EqualFold(path[:len(scheme)], scheme)
}

// Object names an object, which need not exist.
type Object struct{ Bucket, Key string }

// Parse reads a path for which IsURL holds. As in the AWS tools, the key is taken as it is written.
func Parse(path string) (Object, error) {
	bucket, key, _ := strings.Cut(path[len(scheme):], "/")
	if key == "" {
		return Object{}, errors.New("an object needs a bucket and a key, as in s3://bucket/books.csv")
	}
	if err := cmp.Or(s3utils.CheckValidBucketName(bucket), s3utils.CheckValidObjectName(key)); err != nil {
		return Object{}, fmt.Errorf("%s is no object's name: %w", path, err)
	}
	return Object{bucket, key}, nil
}

func (o Object) String() string { return scheme + o.Bucket + "/" + o.Key }

// Exists reports whether the object is there. It fails if the bucket is not, or the credentials are refused.
func (o Object) Exists(ctx context.Context) (bool, error) {
	client, done, err := connect()
	if err != nil {
		return false, err
	}
	defer done()
	// The answer to a listing says what is wrong, where that to a HEAD request has no body.
	for first := range client.ListObjectsIter(ctx, o.Bucket, minio.ListObjectsOptions{Prefix: o.Key, MaxKeys: 1, Recursive: true}) {
		return first.Key == o.Key, first.Err
	}
	return false, ctx.Err()
}

// Upload replaces the object with a file. Readers find the old object or the new, never a part.
func (o Object) Upload(ctx context.Context, path string) error {
	client, done, err := connect()
	if err != nil {
		return err
	}
	defer done()
	_, err = client.FPutObject(ctx, o.Bucket, o.Key, path, minio.PutObjectOptions{})
	return err
}

// connect reads the settings anew each time, since credentials may be renewed during a long run.
func connect() (_ *minio.Client, done func(), _ error) {
	address := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, nil, errors.New("AWS_ENDPOINT_URL must be http:// or https:// and a host, with no path")
	}
	creds := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if found, err := creds.GetWithContext(nil); err != nil || found.AccessKeyID == "" || found.SecretAccessKey == "" {
		return nil, nil, errors.New("there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: creds, Secure: secure, Transport: transport, MaxRetries: 4,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	})
	return client, transport.CloseIdleConnections, err
}
