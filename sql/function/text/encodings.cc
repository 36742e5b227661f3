// Between bytes and text: encodings and digests.
#include <openssl/evp.h>

#include <algorithm>

#include "base/types/ascii.h"
#include "base/types/binary_text.h"
#include "base/types/utf8.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

const unsigned char* Unsigned(Text bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

template <const EVP_MD* (*kAlgorithm)()>
Result<std::string> Digest(Text bytes) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest, &size, kAlgorithm(), nullptr) != 1) {
    return Error(sqlstate::kFeatureNotSupported, "this system's OpenSSL refuses the digest");
  }
  return std::string(digest, digest + size);
}

std::string EncodeBase64(Text bytes) {
  constexpr size_t kBytesPerLine = 57;
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += kBytesPerLine) {
    const Text part = bytes.substr(at, kBytesPerLine);
    unsigned char line[80];
    text.append(line, line + EVP_EncodeBlock(line, Unsigned(part), static_cast<int>(part.size())));
    if (part.size() == kBytesPerLine) text += '\n';
  }
  return text;
}

Result<std::string> DecodeBase64(Text text) {
  std::string dense(text);
  std::erase_if(dense, IsSpace);
  const size_t padding = dense.size() - std::min(dense.find('='), dense.size());
  std::string bytes(dense.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()), Unsigned(dense),
                                   static_cast<int>(dense.size()));
  if (size < 0 || dense.size() % 4 != 0 || padding > 2 || (padding > 0 && dense.back() != '=')) {
    return Error(sqlstate::kInvalidParameterValue, "invalid base64 data");
  }
  bytes.resize(size - padding);
  return bytes;
}

Error UnknownEncoding(Text name) {
  return {sqlstate::kInvalidParameterValue, "unrecognized encoding: \"{:.40}\"", name};
}

Result<std::string> Encode(Text bytes, Text format) {
  if (EqualsIgnoringCase(format, "base64")) return EncodeBase64(bytes);
  std::string text;
  if (EqualsIgnoringCase(format, "hex")) {
    AppendHex(bytes, text);
    return text;
  }
  if (!EqualsIgnoringCase(format, "escape")) return UnknownEncoding(format);
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    text += byte == 0 || byte >= 0x80 ? fmt::format("\\{:03o}", byte)
                                      : std::string(c == '\\' ? 2 : 1, c);
  }
  return text;
}

Result<std::string> Decode(Text text, Text format) {
  if (EqualsIgnoringCase(format, "base64")) return DecodeBase64(text);
  if (EqualsIgnoringCase(format, "hex")) return DecodeHex(text);
  if (EqualsIgnoringCase(format, "escape")) return DecodeEscaped(text);
  return UnknownEncoding(format);
}

Result<Text> AsUtf8(Text bytes, Text encoding) {
  if (!EqualsIgnoringCase(encoding, "utf8") && !EqualsIgnoringCase(encoding, "utf-8")) {
    return Error(sqlstate::kFeatureNotSupported, "encodings other than UTF8 are not supported");
  }
  TRY(ValidateUtf8(bytes));
  return bytes;
}

Result<int32_t> GetByte(Text bytes, int32_t index) {
  if (index >= 0 && index < std::ssize(bytes)) return Unsigned(bytes)[index];
  return Error(sqlstate::kArraySubscriptError, "index {} out of valid range, 0..{}", index,
               std::ssize(bytes) - 1);
}

}  // namespace

void RegisterEncodings(FunctionRegistry& registry) {
  registry.Define("encode", "The bytes as 'hex', 'base64' or 'escape' text.")
      .Add("bytea, text -> text", Scalar<Encode>);
  registry.Define("decode", "The bytes of 'hex', 'base64' or 'escape' text.")
      .Add("text, text -> bytea", Scalar<Decode>);
  registry.Define("convert_to", "The bytes of the text in 'UTF8'.")
      .Add("text, text -> bytea", Scalar<AsUtf8>);
  registry.Define("convert_from", "The text of bytes in 'UTF8'.")
      .Add("bytea, text -> text", Scalar<AsUtf8>);
  registry.Define("get_byte", "The byte at an offset from 0.")
      .Add("bytea, int4 -> int4", Scalar<GetByte>);
  registry.Define("to_hex", "The number in hexadecimal.")
      .Add("int4 -> text", Scalar<[](uint32_t bits) { return fmt::format("{:x}", bits); }>)
      .Add("int8 -> text", Scalar<[](uint64_t bits) { return fmt::format("{:x}", bits); }>);
  constexpr Kernel kMd5 = Scalar<[](Text bytes) -> Result<std::string> {
    return Encode(TRY(Digest<EVP_md5>(bytes)), "hex");
  }>;
  registry.Define("md5", "The MD5 digest in hexadecimal.")
      .Add("text -> text", kMd5)
      .Add("bytea -> text", kMd5);
  registry.Define("sha224", "The SHA-224 digest.")
      .Add("bytea -> bytea", Scalar<Digest<EVP_sha224>>);
  registry.Define("sha256", "The SHA-256 digest.")
      .Add("bytea -> bytea", Scalar<Digest<EVP_sha256>>);
  registry.Define("sha384", "The SHA-384 digest.")
      .Add("bytea -> bytea", Scalar<Digest<EVP_sha384>>);
  registry.Define("sha512", "The SHA-512 digest.")
      .Add("bytea -> bytea", Scalar<Digest<EVP_sha512>>);
}

}  // namespace colonnade::sql
