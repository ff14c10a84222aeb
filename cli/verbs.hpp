#pragma once

#include <memory>

#include "command.hpp"

namespace markova::cli {

std::unique_ptr<Verb> make_fit();
std::unique_ptr<Verb> make_score();
std::unique_ptr<Verb> make_decode();
std::unique_ptr<Verb> make_posterior();
std::unique_ptr<Verb> make_filter();
std::unique_ptr<Verb> make_sample();
std::unique_ptr<Verb> make_show();
std::unique_ptr<Verb> make_explain();
std::unique_ptr<Verb> make_residuals();
std::unique_ptr<Verb> make_bootstrap();

}  // namespace markova::cli
