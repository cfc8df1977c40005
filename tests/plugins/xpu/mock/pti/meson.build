shared_module('pti', mock_pti_core, link_args: ['-Wl,-z,relro', '-Wl,-z,now'])
