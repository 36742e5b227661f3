#include "test/support/json_reply.h"

#include <simdjson.h>

namespace colonnade::test {

std::string At(const HttpReply& reply, std::string_view pointer) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::dom::element part;
  if (parser.parse(reply.body).get(root) != simdjson::SUCCESS) return "<invalid JSON>";
  if (root.at_pointer(pointer).get(part) != simdjson::SUCCESS) return "<absent>";
  return part.is_string() ? std::string(part.get_string().value_unsafe()) : simdjson::minify(part);
}

std::string Outcome(const HttpReply& reply) {
  if (reply.status == 200 && reply.complete) return "200";
  return std::to_string(reply.status) + " " + At(reply, "/error/code");
}

}  // namespace colonnade::test
