#include "sql/exec/compile/compiler.h"
#include "sql/exec/exchange/exchange_source.h"

namespace colonnade::sql::exec {

Result<Compiler::Stream> Compiler::Compile(const op::Receive& receive, Node node) {
  const auto source = std::make_shared<ExchangeSource>(node.plan, inboxes_[receive.fragment],
                                                       environment_.threads());
  Stream stream = From(source, receive.symbols);
  // The senders may apply a filter below an outer join.
  for (const Symbol symbol : stream.layout) {
    stream.origins.insert({symbol, {source, symbol, /*may_be_padded=*/true}});
  }
  return stream;
}

}  // namespace colonnade::sql::exec
