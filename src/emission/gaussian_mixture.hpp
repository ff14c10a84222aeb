#pragma once

#include <memory>

#include "emission/family.hpp"

// A mixture that a fit has grown from a blank one sets apart the components that merge. Its
// parameters do not show this, so a checkpoint keeps it beside them.
namespace markova::emission {

bool is_grown_mixture(const Family& family);
/// `mixture` must be one.
std::shared_ptr<const Family> as_grown(const Family& mixture);

}  // namespace markova::emission
