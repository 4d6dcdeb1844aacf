"""What a keeper's API takes and answers. The keeper builds these, and the client reads them.

Times are Unix seconds, money is lamports, rates and returns are fractions, and unknown is None.
"""
