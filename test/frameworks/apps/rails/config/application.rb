# frozen_string_literal: true

require "rails"
require "active_record/railtie"

module Shop
  # The least of Rails that has the db tasks.
  class Application < Rails::Application
    config.load_defaults 6.1
    config.root = File.expand_path("..", __dir__)
    config.eager_load = false
    config.active_record.schema_format = ENV.fetch("SCHEMA_FORMAT").to_sym
  end
end
